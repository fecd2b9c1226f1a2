// The halves of a join, and the scope in which they run.
//
// A thread's outermost join opens a scope, which the joins nested in it share. A stolen half gets a scope of its own on
// the thief's thread. Both have the calling task as their leader, and so share its interrupt.
#pragma once

#include "absl/functional/function_ref.h"
#include "stealing/local_work.h"
#include "task/callback.h"
#include "task/interrupts.h"

namespace libpool {

using Half = int (*)(void* argument);

// OK, FAILED or ABORTED. A worse outcome has a higher number.
inline libpool_status_t callHalf(Half half, void* argument) {
  libpool_status_t status = LIBPOOL_ABORTED;
  catchExceptions([&] { status = half(argument) == 0 ? LIBPOOL_OK : LIBPOOL_FAILED; });
  return status;
}

// Calls `body` in a new scope, whose joins offer their forks through `forks`. If that is null, they offer none.
void runInJoinScope(PoolIdentity& pool, ThreadScope* leader, LocalWork* forks,
                    absl::FunctionRef<void(ThreadScope&)> body);

// Runs a fork that `thief` has stolen. `beforeReport` is called just before its join can return.
void runStolenFork(Fork& fork, LocalWork& thief, absl::FunctionRef<void(libpool_status_t)> beforeReport);

// For a fork that was stolen from `own`. Runs what is forked beneath it meanwhile, and returns how it ended.
LIBPOOL_SLOW_PATH libpool_status_t awaitStolenFork(Fork& fork, LocalWork& own, bool spins);

// For a thread that is exiting in the middle of a join: takes the fork back, or waits for its thief.
LIBPOOL_SLOW_PATH void abandonFork(Fork& fork, LocalWork& own);

}  // namespace libpool
