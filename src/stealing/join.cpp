#include "stealing/join.h"

namespace libpool {

void runInJoinScope(PoolIdentity& pool, ThreadScope* leader, LocalWork* forks,
                    absl::FunctionRef<void(ThreadScope&)> body) {
  ThreadScope scope(pool, ThreadScope::Role::kJoin);
  scope.leader = leader;
  scope.forks = forks;
  scope.running = true;
  const absl::Cleanup stopListening = [&] {
    if (scope.listening) interrupts::stopListening(scope);
  };
  body(scope);
}

void runStolenFork(Fork& fork, LocalWork& thief, absl::FunctionRef<void(libpool_status_t)> beforeReport) {
  libpool_status_t status = LIBPOOL_ABORTED;
  const absl::Cleanup report = [&] {
    beforeReport(status);
    thief.completeFork(fork, status);
  };
  runInJoinScope(fork.scope->pool, fork.scope->leader, &thief,
                 [&](ThreadScope&) { status = callHalf(fork.function, fork.argument); });
}

libpool_status_t awaitStolenFork(Fork& fork, LocalWork& own, bool spins) {
  LocalWork& thief = *fork.theft().thief;
  absl::Cleanup whileExiting = [&] { thief.awaitOrHelp(fork, nullptr, false); };
  while (Fork* beneath = thief.awaitOrHelp(fork, &own, spins)) {
    // A worker will wait for this fork. So even a thread of the host must run it as the pool's own task, which neither
    // blocks for room nor leaves an awaited task to the workers.
    const ThreadScope asOwnTask(fork.scope->pool, ThreadScope::Role::kRunner);
    runStolenFork(*beneath, own, [](libpool_status_t) {});
  }
  std::move(whileExiting).Cancel();
  const libpool_status_t status = fork.theft().status.load(std::memory_order_relaxed);
  return status == Fork::kGivenBack ? callHalf(fork.function, fork.argument) : status;
}

void abandonFork(Fork& fork, LocalWork& own) {
  if (!own.popFork(fork)) fork.theft().thief->awaitOrHelp(fork, nullptr, false);
}

}  // namespace libpool
