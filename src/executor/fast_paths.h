// What a submitter and a worker do for nearly every task. Inline, so that each is one function with no call in it.
#pragma once

#include "executor/executor.h"

namespace libpool {

inline libpool_status_t Executor::execute(libpool_run_fn run, libpool_call_fn call, void* argument) {
  if (ABSL_PREDICT_TRUE(!byPriority_ && tryQueueAtOnce({{run, call, argument}}))) return LIBPOOL_OK;
  return submit({.size = sizeof(libpool_task_t), .run = run, .call = call, .arg = argument}, nullptr);
}

// Touches nothing of the pool after the unlock: by then the task may have run, and destroyed the pool.
inline bool Executor::tryQueueAtOnce(const Task& task) {
  os::checkers::release(startToken(*this, task));
  os::Wake wake;
  const os::Locked locked(submitLock_);
  if (ABSL_PREDICT_FALSE(!(submits_.fastPathIsOpen() || admission_.reopenFastPath()) || !queue_.reserve()))
    return false;
  if (hasTrait(task, TaskRecord::kGrouped) && !task.record->group()->join(*task.record)) return false;
  submits_.accept();
  wake = enqueue(task);
  return true;
}

inline os::Wake Executor::enqueue(const Task& task) {
  submits_.dispatch();
  queue_.push(task);
  if (task.record != nullptr && queue_.inboxIsLong()) {
    const os::Locked bothLocked(takeLock_);
    queue_.keepInboxShort();
  }
  return idle_.signalWork();
}

// Counts the worker's last task as finished and takes the next, in one hold of the take lock.
inline bool Executor::takeNextAndUnlock(RunContext& context, Task& task) {
  if (context.busy) finishes_.countUnderTakeLock();
  const bool servesLine = admission_.lineNeedsServing();
  // Read under the lock that shutdownNow takes for each eviction: no task starts behind one that was handed back.
  const bool mustLeave = stopSignal().raised() || workers_.tooMany();
  context.busy = !mustLeave && queue_.take(task, TaskRecord::Phase::kRunning);
  takeLock_.unlock();
  if (ABSL_PREDICT_FALSE(servesLine)) {
    submitLock_.lock();
    const Wakes wakes = serveLine();
    submitLock_.unlock();
  }
  return context.busy;
}

}  // namespace libpool
