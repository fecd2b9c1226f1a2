// Waiting for a task, a group or a pool: refusing the waits that could never end, and running what is awaited.
#include "executor/executor.h"

namespace libpool {

// For a task that has not ended. Its pool is used only if this thread is inside it, which keeps it alive.
bool Executor::isStuck(Task& task, os::Nanos timeout) {
  return Frame::find([&](const Frame& frame) {
           if (frame.task == &task) return true;
           if (&frame.pool != task.pool() || !task.waiting()) return false;
           return frame.role == Frame::Role::kDraining ||
                  (frame.role == Frame::Role::kRunner && frame.pool.serial() && timeout == os::kForever);
         }) != nullptr;
}

bool Executor::mayHelp(Task& task) {
  return !task.is(Task::kNeverInline) && Frame::inside(task.pool(), Frame::Role::kRunner) && !task.pool()->serial() &&
         task.pool()->state() < RunState::kStop;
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
  if (task.ended()) return task.outcome();
  return timeout > 0 ? awaitUnended(task, timeout) : LIBPOOL_TIMEOUT;
}

libpool_status_t Executor::awaitUnended(Task& task, os::Nanos timeout) {
  if (isStuck(task, timeout)) return LIBPOOL_DEADLOCK;
  const os::Nanos deadline = os::deadlineAfter(timeout);
  for (;;) {
    const bool helps = timeout == os::kForever && mayHelp(task);
    if (helps && task.move(Task::Phase::kQueued, Task::Phase::kRunning)) task.pool()->runClaimed(task);
    if (task.await(deadline, helps)) return task.outcome();
    if (!helps) return LIBPOOL_TIMEOUT;
  }
}

Group::Visit::Result Executor::await(Group& group, Group::Visit::Until until, os::Nanos timeout) {
  if (Task* task = until == Group::Visit::Until::kNextEnded ? group.poll() : nullptr) return {.ended = task};
  const auto isHelper = [](const Frame& frame) { return frame.role == Frame::Role::kRunner && !frame.pool.serial(); };
  const auto mayStick = [&](const Frame& frame) {
    return (frame.task != nullptr && frame.task->group() == &group) || frame.role == Frame::Role::kDraining ||
           (frame.role == Frame::Role::kRunner && frame.pool.serial());
  };
  const auto stuck = [&](Task& task) { return isStuck(task, timeout); };
  const auto claim = [](Task& task) { return mayHelp(task) && task.move(Task::Phase::kQueued, Task::Phase::kRunning); };
  const Group::Visit::Waiter waiter{.helps = timeout == os::kForever && Frame::find(isHelper) != nullptr,
                                    .stuck = stuck,
                                    .mayBeStuck = timeout > 0 && Frame::find(mayStick) != nullptr,
                                    .claim = claim};
  const os::Nanos deadline = timeout > 0 ? os::deadlineAfter(timeout) : 0;
  Group::Visit visit(group);
  for (;;) {
    const Group::Visit::Result result = visit.wait(until, deadline, waiter);
    if (result.claimed == nullptr) return result;
    result.claimed->pool()->runClaimed(*result.claimed);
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
    changed_.wait(submitLock_, deadline, os::Event::Spin{spins_});
    idleWatchers_.fetch_sub(1, std::memory_order_relaxed);
  }
  return LIBPOOL_OK;
}

libpool_status_t Executor::awaitTermination(os::Nanos timeout) {
  if (timeout > 0 && Frame::inside(this)) return LIBPOOL_DEADLOCK;
  const os::Nanos deadline = os::deadlineAfter(timeout);
  const os::Locked locked(submitLock_);
  while (state() != RunState::kTerminated) {
    if (os::hasPassed(deadline)) return LIBPOOL_TIMEOUT;
    changed_.wait(submitLock_, deadline);
  }
  return LIBPOOL_OK;
}

}  // namespace libpool
