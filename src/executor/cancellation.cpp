// Taking waiting tasks back out of a pool.
//
// A canceller claims the task first, since its pool may be gone, and only then retracts it. The pool's own evictions
// go the other way round, and pass over a task that someone else has claimed.
#include "executor/executor.h"
#include "task/callback.h"

namespace libpool {

bool Executor::cancel(Task& task, Task::Reason reason) {
  const Task::Duty duty = task.requestStop(reason);
  carryOut(duty, LIBPOOL_CANCELLED);
  return duty.claimed != nullptr;
}

void Executor::cancel(Group& group, Task::Reason reason) {
  Group::Visit visit(group);
  // Waiting members go first, or a worker that an interrupt has freed would start one.
  Task::Reason pass = Task::Reason::kCancel;
  repeatWhile([&] {
    const Task::Duty duty = visit.stopNext(pass);
    carryOut(duty, LIBPOOL_CANCELLED);
    if (duty) return true;
    visit.rewind();
    return std::exchange(pass, reason) != reason;
  });
}

void Executor::carryOut(const Task::Duty& duty, libpool_status_t outcome) {
  if (duty.listener != nullptr) deliver(*duty.listener);
  if (duty.claimed == nullptr) return;
  Executor& pool = *duty.claimed->pool();
  pool.submitLock_.lock();
  pool.moveOutside(duty.claimed->job(), duty.from);
  pool.retract(*duty.claimed, duty.from);
  pool.submitLock_.unlock();
  pool.endUnrun(duty.claimed->job(), outcome);
}

// Harmless if a worker or the timer thread has already met the claimed task and dropped it.
void Executor::retract(Task& task, Task::Phase from) {
  if (from == Task::Phase::kDelayed) return delays_.remove(task);
  takeLock_.lock();
  if (DeferredTask* deferred = task.deferral()) {
    roomLine_.take(*deferred);
  } else {
    queue_.remove(task);
  }
  takeLock_.unlock();
  offerRoom();
}

// For a job that leaves the queue or the delays, and that the caller goes on to end unrun.
void Executor::moveOutside(const Job& job, Task::Phase from) {
  --(from == Task::Phase::kDelayed ? delayed_ : dispatched_);
  if (job.task != nullptr) forgetTimers(*job.task);
  beginOutside();
}

bool Executor::evictQueued(Job& job) {
  const os::Locked locked(takeLock_);
  bool evicted = queue_.take(job, Task::Phase::kClaimed);
  while (!evicted && roomLine_.deferredCount() > 0) {
    job = roomLine_.take(*roomLine_.firstDeferred());
    evicted = job.task == nullptr || job.task->move(Task::Phase::kQueued, Task::Phase::kClaimed);
  }
  if (!evicted) return false;
  moveOutside(job, Task::Phase::kQueued);
  return true;
}

// Drops the lock for a while if distant timers must be sorted first.
bool Executor::evictDelayed(Job& job) {
  while (!delays_.empty()) {
    if (!delays_.canPop()) {
      delays_.sortSome();
      submitLock_.unlock();
      os::giveWay();
      submitLock_.lock();
      continue;
    }
    Task& task = delays_.pop();
    if (!task.move(Task::Phase::kDelayed, Task::Phase::kClaimed)) continue;
    job = task.job();
    moveOutside(job, Task::Phase::kDelayed);
    return true;
  }
  return false;
}

}  // namespace libpool
