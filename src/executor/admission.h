// The submitter's fast path, inline so that an exported function is all of it.
#pragma once

#include "executor/executor.h"
#include "executor/idle.h"

namespace libpool {

inline os::Wake Executor::enqueue(const Job& job) {
  ++dispatched_;
  queue_.push(job);
  return signalWork();
}

// Touches nothing of the pool after the unlock: by then the task may have run, and destroyed the pool.
inline bool Executor::tryQueueAtOnce(const Job& job) {
  os::checkers::release(startToken(job));
  os::Wake wake;
  const os::Locked locked(submitLock_);
  if (ABSL_PREDICT_FALSE(!mayQueueAtOnce() || !queue_.reserve())) return false;
  if (job.task != nullptr && job.task->is(Task::kGrouped) && !job.task->group()->join(*job.task)) return false;
  ++accepted_;
  wake = enqueue(job);
  if (job.task != nullptr && queue_.inboxIsLong()) {
    const os::Locked bothLocked(takeLock_);
    queue_.keepInboxShort();
  }
  return true;
}

inline libpool_status_t Executor::execute(libpool_run_fn run, libpool_call_fn call, void* argument) {
  const bool queued = ABSL_PREDICT_TRUE(!ranked()) && tryQueueAtOnce({{run, call, argument}});
  return ABSL_PREDICT_TRUE(queued) ? LIBPOOL_OK : admitPlain(run, call, argument);
}

}  // namespace libpool
