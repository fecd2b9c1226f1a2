// Waiting for a task, a group or a pool: refusing the waits that could never end, and running what is awaited.
#include "executor/executor.h"

namespace libpool {
namespace {

// A waiter that leaves a queued task to a free worker has to look again, since that worker may take another task and
// tells nobody. A worker that stays free beside a queued task for as long as the last pause is stuck in a hook.
constexpr os::Nanos kFirstPause = 50 * os::kMicrosecond;
constexpr os::Nanos kLastPause = LIBPOOL_SECOND;

// Whether no waiting task of that pool can end while this thread waits.
bool holdsUpQueueOf(const Executor* pool, os::Nanos timeout) {
  return Frame::inside(pool, Frame::Role::kDraining) ||
         (timeout == os::kForever && Frame::inside(pool, Frame::Role::kSerialRunner));
}

// For a task that has not ended.
bool isStuck(Task& task, os::Nanos timeout) {
  return Frame::holdsUp(task) || (task.waiting() && holdsUpQueueOf(task.pool(), timeout));
}

}  // namespace

// The task's pool is used only if this thread is inside it, which keeps it alive.
bool Executor::mayHelp(Task& task) {
  return !task.is(Task::kNeverInline) && Frame::inside(task.pool(), Frame::Role::kRunner) &&
         task.pool()->state() < RunState::kStop;
}

bool Executor::hasFreeWorker() {
  const os::Locked locked(submitLock_);
  const os::Locked bothLocked(takeLock_);
  return freeWorkers() > 0;
}

// Runs a task that this thread has moved from Queued to Running.
void Executor::runClaimed(Task& task) {
  {
    const os::Locked locked(submitLock_);
    --dispatched_;
    beginOutside();
    retract(task, Task::Phase::kQueued);
  }
  runInline(task.job());
}

libpool_status_t Executor::await(Task& task, os::Nanos timeout) {
  const libpool_status_t status = task.ended()  ? task.outcome()
                                  : timeout > 0 ? awaitUnended(task, timeout)
                                                : LIBPOOL_TIMEOUT;
  if (status != LIBPOOL_TIMEOUT) os::checkers::acquire(task.endToken());
  return status;
}

libpool_status_t Executor::awaitUnended(Task& task, os::Nanos timeout) {
  if (isStuck(task, timeout)) return LIBPOOL_DEADLOCK;
  const os::Nanos deadline = os::deadlineAfter(timeout);
  for (os::Nanos pause = kFirstPause;;) {
    const bool helps = timeout == os::kForever && mayHelp(task);
    if (helps && task.queued() && !Frame::hasStackToHelp()) {
      if ((pause > kLastPause || !task.pool()->hasFreeWorker()) && task.queued()) return LIBPOOL_DEADLOCK;
      if (task.await(os::deadlineAfter(std::exchange(pause, 2 * pause)))) return task.outcome();
      continue;
    }
    if (task.await(deadline, helps)) return task.outcome();
    if (!helps) return LIBPOOL_TIMEOUT;
    if (Frame::hasStackToHelp() && mayHelp(task) && task.move(Task::Phase::kQueued, Task::Phase::kRunning)) {
      task.pool()->runClaimed(task);
    }
  }
}

Group::Visit::Result Executor::await(Group& group, Group::Visit::Until until, os::Nanos timeout) {
  using Visit = Group::Visit;
  const bool forAll = until == Visit::Until::kEmpty;
  if (Task* task = forAll ? nullptr : group.poll()) return {.ended = task};
  const bool isMember = timeout > 0 && Frame::holdsUpMemberOf(group);
  if (isMember && forAll) return {.status = LIBPOOL_DEADLOCK};
  const bool serial = timeout == os::kForever && Frame::insideAnyPool(Frame::Role::kSerialRunner);
  const bool helps = timeout == os::kForever && Frame::insideAnyPool(Frame::Role::kRunner);
  const bool hasStack = helps && Frame::hasStackToHelp();

  // A wait for the first of many leaves members to free workers: the one that it ran might be the slowest.
  const Executor* busyPool = nullptr;  // has just been found to have no free worker
  const auto consider = [&](Task& task) {
    if (!task.queued() || !mayHelp(task)) return Visit::Choice::kPass;
    if (!(forAll && hasStack) && task.pool() != busyPool) return Visit::Choice::kAskPool;
    if (!hasStack) return Visit::Choice::kStuck;
    return task.move(Task::Phase::kQueued, Task::Phase::kRunning) ? Visit::Choice::kClaimed : Visit::Choice::kPass;
  };
  const auto stuck = [&](Task& task) { return isStuck(task, timeout); };
  const Visit::Waiter waiter{
      .helps = helps,
      .consider = consider,
      .mayBeStuck = isMember || serial || (timeout > 0 && Frame::insideAnyPool(Frame::Role::kDraining)),
      .stuck = stuck,
      .bookmark = helps || (serial && !forAll) ? Frame::onlyPool() : nullptr};

  const os::Nanos deadline = timeout > 0 ? os::deadlineAfter(timeout) : 0;
  Visit visit(group);
  for (os::Nanos pause = kFirstPause;;) {
    // The answer about a pool is good for one look only, so that look does not sleep.
    const Visit::Result result = visit.wait(until, busyPool != nullptr ? 0 : deadline, waiter);
    const bool onlyLooked = std::exchange(busyPool, nullptr) != nullptr;
    if (result.claimed != nullptr) {
      result.claimed->pool()->runClaimed(*result.claimed);
      pause = kFirstPause;
    } else if (result.poolToAsk == nullptr) {
      if (result.status != LIBPOOL_TIMEOUT || !onlyLooked) return result;
    } else if (pause > kLastPause || !result.poolToAsk->hasFreeWorker()) {
      busyPool = result.poolToAsk;
    } else {
      const os::Nanos nextLook = os::deadlineAfter(std::exchange(pause, 2 * pause));
      const Visit::Result meanwhile = visit.wait(until, nextLook, {.consider = consider, .stuck = stuck});
      if (meanwhile.status != LIBPOOL_TIMEOUT) return meanwhile;
    }
  }
}

libpool_status_t Executor::waitIdle(os::Nanos timeout) {
  if (timeout > 0 && Frame::inside(this)) return LIBPOOL_DEADLOCK;
  const os::Nanos deadline = os::deadlineAfter(timeout);
  const os::Locked locked(submitLock_);
  // A moment of idleness counts, even if new tasks have come by the time this thread wakes.
  for (const std::uint64_t before = timesIdle_; timesIdle_ == before && !idle();) {
    if (os::hasPassed(deadline)) return LIBPOOL_TIMEOUT;
    idleWatchers_.fetch_add(1, std::memory_order_relaxed);
    becameIdle_.wait(submitLock_, deadline, os::Event::Spin{spins_});
    idleWatchers_.fetch_sub(1, std::memory_order_relaxed);
  }
  os::checkers::acquire(endToken());
  return LIBPOOL_OK;
}

libpool_status_t Executor::awaitTermination(os::Nanos timeout) {
  if (timeout > 0 && Frame::inside(this)) return LIBPOOL_DEADLOCK;
  const os::Nanos deadline = os::deadlineAfter(timeout);
  const os::Locked locked(submitLock_);
  while (state() != RunState::kTerminated) {
    if (os::hasPassed(deadline)) return LIBPOOL_TIMEOUT;
    terminated_.wait(submitLock_, deadline);
  }
  os::checkers::acquire(endToken());
  return LIBPOOL_OK;
}

}  // namespace libpool
