// What a worker does when it finds no task: search, sleep, or retire.
//
// A worker holds a search token from the moment it is woken, starts to spin or stands aside, until it has a task or
// sleeps. While any token is out, a submit wakes nobody. At most one worker spins, and at most one stands aside.
//
//   Submitter (submit lock held)       Searcher that found a task     Worker that found none (submit lock held)
//   1. queue the task                  1. give up the token           1. if a task is queued, keep a token; retry
//   2. write searchers_                2. look at the queue           2. give up the token
//   3. if no token is out, wake one    3. if not empty, signalWork    3. join the sleepers
//
// The first two meet on searchers_: either the submitter sees no token, or the searcher sees the task. So a worker
// that takes a task passes the search on before it runs it, which matters because that task may wait for the next.
#include "executor/idle.h"

namespace libpool {

// Returns the new value of searchers_.
std::uint32_t Executor::setSearchToken(Worker& worker, std::uint32_t token) {
  const std::uint32_t change = token - std::exchange(worker.searchToken, token);
  // Acquire: pairs with the write in signalWork.
  return searchers_.fetch_add(change, std::memory_order_acq_rel) + change;
}

void Executor::noteSleepers() {
  if (sleepers_.empty()) {
    searchers_.fetch_and(~kHasSleepers, std::memory_order_relaxed);
  } else {
    searchers_.fetch_or(kHasSleepers, std::memory_order_relaxed);
  }
}

os::Wake Executor::wakeWorker(Worker& worker) {
  worker.idleLink.unlink();
  noteSleepers();
  setSearchToken(worker, kWoken);
  return worker.woken.open();
}

// The oldest first, and one for each hold of the lock. Those who sleep again meanwhile go to the other end.
void Executor::wakeAllWorkers() {
  for (std::uint32_t left = workerCount(); left > 0; --left) {
    os::Wake wake;
    const os::Locked locked(submitLock_);
    if (sleepers_.empty()) return;
    wake = wakeWorker(*sleepers_.back());
  }
}

// False if another worker has that role.
bool Executor::claimSearchRole(Worker& worker, std::uint32_t role) {
  std::uint32_t old = searchers_.load(std::memory_order_relaxed);
  do {
    if (((old - worker.searchToken) & role) != 0) return false;
  } while (!searchers_.compare_exchange_weak(old, old - worker.searchToken + role, std::memory_order_acq_rel,
                                             std::memory_order_relaxed));
  worker.searchToken = role;
  return true;
}

bool Executor::lockAndTakeNext(Runner& runner, Job& job) {
  takeLock_.lock();
  return takeNext(runner, job);
}

void Executor::stopSearching(Worker& worker) {
  // Nobody to wake, or another searcher to do it. One who sleeps later looks at the queue first.
  if (setSearchToken(worker, 0) != kHasSleepers) return;
  {
    const os::Locked locked(takeLock_);
    if (!queue_.mayHaveNext()) return;
  }
  os::Wake wake;
  const os::Locked locked(submitLock_);
  wake = signalWork();
}

bool Executor::search(Runner& runner, Job& job) {
  Worker& worker = *runner.worker;
  if (!spins_ || !worker.spin.worthwhile() || !claimSearchRole(worker, kSpinning)) return false;
  bool announced = false;
  os::spinFor(worker.spin.nextGap());
  os::spinUntil(SpinAdvisor::kBudget, [&] {
    if (lockAndTakeNext(runner, job)) return true;
    worker.spin.streamEnded();
    // Only for speed: park announces it in any case.
    if (!announced && idleWatchers_.load(std::memory_order_relaxed) > 0) {
      announced = true;
      const os::Locked locked(submitLock_);
      announceProgress();
    }
    return state() != RunState::kRunning;
  });
  worker.spin.spun(runner.busy);
  return runner.busy;
}

// Keeps away from the queue for that long, and says whether the others went through it too fast to need help.
bool Executor::othersAreFast(os::Nanos pause) {
  const std::uint64_t before = finishedJobs();
  const os::Nanos start = os::now();
  if (pause <= SpinAdvisor::kLongestSpinAside) {
    os::spinFor(pause);
  } else {
    os::sleepUntil(start + pause);
  }
  const auto finished = static_cast<os::Nanos>(finishedJobs() - before);
  return finished * SpinAdvisor::kTinyTask > os::now() - start;
}

// For as long as tasks are tiny, one worker on warm cache lines is faster than several. One of the rest watches for the
// end of that, and the others sleep. False when the worker has retired.
bool Executor::standAside(Runner& runner) {
  Worker& worker = *runner.worker;
  markFree(runner);
  os::Nanos pause = SpinAdvisor::kProbe;
  const bool tiny = othersAreFast(pause);
  worker.spin.probed(tiny);
  if (!tiny) return true;
  if (!claimSearchRole(worker, kAside)) return park(worker, true);
  do {
    pause = std::min(2 * pause, SpinAdvisor::kLongestAside);
  } while (othersAreFast(pause));
  return true;
}

// With longer tasks the lock is free again at once, and its usual back-off would idle this worker for nothing.
bool Executor::retryAfterCollision(Runner& runner, Job& job) {
  for (int attempt = 0; spins_ && attempt < 4; ++attempt) {
    os::spinFor(os::kShortestSpin);
    if (takeLock_.tryLock()) return takeNext(runner, job);
  }
  return lockAndTakeNext(runner, job);
}

// After a first try that `collided` at the take lock, or found no task. False when the worker has retired.
bool Executor::awaitTask(Runner& runner, Job& job, bool collided) {
  Worker& worker = *runner.worker;
  if (collided && spins_ && worker.spin.probeIsDue() && !standAside(runner)) return false;
  bool found = collided && retryAfterCollision(runner, job);
  while (!found && !search(runner, job)) {
    if (!park(worker)) return false;
    found = lockAndTakeNext(runner, job);
  }
  if (worker.searchToken != 0) stopSearching(worker);
  return true;
}

bool Executor::workIsOver() const {
  return state() >= RunState::kStop || (state() == RunState::kShutdown && waitingJobs() == 0 && delayed_ == 0);
}

// True when there may be a task, and the worker holds a token. False when it has retired.
bool Executor::park(Worker& worker, bool leavesQueueToOthers) {
  const os::Nanos idleSince = os::now();
  submitLock_.lock();
  while (!workIsOver() && workerCount() <= tuning_.max_threads) {
    // Under the submit lock, so that no submit falls between this look and the sleep or the retirement.
    const bool queued = queue_.size() > 0;
    if (!std::exchange(leavesQueueToOthers, false) && queued) {
      setSearchToken(worker, kWoken);
      submitLock_.unlock();
      return true;
    }
    const bool timesOut = workerCount() > tuning_.core_threads || hasFlag(tuning_, LIBPOOL_POOL_CORE_TIMEOUT);
    const os::Nanos deadline = timesOut ? os::later(idleSince, tuning_.keep_alive_ns) : os::kForever;
    if (!queued && os::hasPassed(deadline)) break;

    setSearchToken(worker, 0);
    worker.woken.close();
    sleepers_.pushFront(worker.idleLink);
    noteSleepers();
    announceProgress();  // wakes it again if it left tasks to a searcher who has stopped since
    submitLock_.unlock();
    if (worker.woken.wait(deadline)) {
      worker.spin.slept(os::now() - idleSince);
      return true;
    }
    // A wake that races the time-out has given the worker a token; the next round sees what it was for.
    submitLock_.lock();
    worker.idleLink.unlink();
    noteSleepers();
  }
  setSearchToken(worker, 0);
  retire(worker);
  submitLock_.unlock();
  return false;
}

}  // namespace libpool
