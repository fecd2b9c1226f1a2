// What a worker does when it finds no task: spin, sleep, or retire. idle_workers.h has the protocol.
#include "executor/fast_paths.h"

namespace libpool {

// After a first try that `collided` at the take lock, or found no task. False when the worker has retired.
bool Executor::awaitTask(RunContext& context, Task& task, bool collided) {
  Worker& worker = *context.worker;
  if (collided && spins_ && worker.spin.probeIsDue()) {
    runner_.markFree(context);
    if (!idle_.standAside(worker, finishes_) && !park(worker, true)) return false;
  }
  bool found = false;
  if (collided) {
    spins_ ? takeLock_.lockEagerly() : takeLock_.lock();
    found = takeNextAndUnlock(context, task);
  }
  while (!found && !spinForTask(context, task)) {
    if (!park(worker)) return false;
    takeLock_.lock();
    found = takeNextAndUnlock(context, task);
  }

  // A worker that sleeps later looks at the queue first, so only those that sleep now need the search passed on.
  if (worker.searchToken == 0 || !idle_.stopSearching(worker)) return true;
  takeLock_.lock();
  const bool more = queue_.mayHaveNext();
  takeLock_.unlock();
  if (!more) return true;
  os::Wake wake;
  const os::Locked locked(submitLock_);
  wake = idle_.signalWork();
  return true;
}

bool Executor::spinForTask(RunContext& context, Task& task) {
  Worker& worker = *context.worker;
  if (!spins_ || !worker.spin.worthwhile() || !idle_.startSpinning(worker)) return false;
  bool announced = false;
  os::spinFor(worker.spin.nextGap());
  os::spinUntil(SpinAdvisor::kBudget, [&] {
    takeLock_.lock();
    if (takeNextAndUnlock(context, task)) return true;
    worker.spin.streamEnded();
    // Only for speed: park announces it in any case.
    if (lifecycle_.idleIsAwaited() && !std::exchange(announced, true)) {
      const os::Locked locked(submitLock_);
      announceProgress();
    }
    return !lifecycle_.running();
  });
  worker.spin.spun(context.busy);
  return context.busy;
}

// True when there may be a task, and the worker holds a token. False when it has retired.
bool Executor::park(Worker& worker, bool leavesQueueToOthers) {
  const os::Nanos idleSince = os::now();
  submitLock_.lock();
  while (!workIsOver() && !workers_.tooMany()) {
    // Under the submit lock, so that no submit falls between this look and the sleep or the retirement.
    const bool queued = queue_.size() > 0;
    if (!std::exchange(leavesQueueToOthers, false) && queued) {
      idle_.keepSearching(worker);
      submitLock_.unlock();
      return true;
    }
    const os::Nanos deadline = limits_.idleDeadline(workers_.count(), idleSince);
    if (!queued && os::hasPassed(deadline)) break;

    idle_.addSleeper(worker);
    announceProgress();  // wakes it again if it left tasks to a searcher who has stopped since
    submitLock_.unlock();
    if (worker.woken.wait(deadline)) {
      worker.spin.slept(os::now() - idleSince);
      return true;
    }
    submitLock_.lock();
    idle_.removeSleeper(worker);
  }
  idle_.stopSearching(worker);
  retire(worker);
  submitLock_.unlock();
  return false;
}

}  // namespace libpool
