// The thread that fires timers. It holds a pin, and leaves once no timer is left or can come.
#include "executor/executor.h"

namespace libpool {

// The caller holds a pin. False if it is no use to try again.
bool Executor::startTimerThread(bool replacesThisThread) {
  Pin pin;
  {
    const os::Locked locked(submitLock_);
    if (!replacesThisThread) {
      if (!timers_.awaitThreadStart(submitLock_)) return false;
      if (timers_.threadIsRunning() || !lifecycle_.running()) return true;
    }
    timers_.beginThreadStart();
    pin = lifecycle_.pin();
  }
  auto* thread = os::create<Worker>(*this, true);
  if (thread != nullptr) std::swap(thread->pin, pin);
  bool started = false;
  tryFinally([&] { started = thread != nullptr && launcher_.launch(*thread, threadMain); },
             [&] {
               const os::Locked locked(submitLock_);
               timers_.endThreadStart(started);
               if (started) return void(thread->launched.open());
               workers_.countFailure();
               lifecycle_.unpin(std::move(thread != nullptr ? thread->pin : pin));
               if (thread != nullptr) os::destroy(thread);
             });
  return started;
}

void Executor::runTimerThread() {
  const ThreadScope scope(*this, ThreadScope::Role::kTimer);
  const os::PunctualSleeps punctual;
  // For when a callback ends this thread. With no successor, delayed tasks cannot fall due and so end, and deadlines
  // fire early rather than never.
  absl::Cleanup replace = [&] {
    startTimerThread(true);
    const auto evict = [&](Task& task) ABSL_NO_THREAD_SAFETY_ANALYSIS {
      TaskRecord* record = timers_.hasThread() || stopSignal().raised() ? nullptr : timers_.claimEarliest(submitLock_);
      if (record != nullptr) admission_.takeOverFromPool(task = record->task(), TaskRecord::Phase::kDelayed);
      return record != nullptr;
    };
    drain(evict, LIBPOOL_NO_THREAD);
    stopTimers([&]()
                   ABSL_NO_THREAD_SAFETY_ANALYSIS { return timers_.hasThread() ? nullptr : timers_.takeAnyDeadline(); },
               TaskRecord::Reason::kExpire, LIBPOOL_NO_THREAD);
  };
  for (os::Nanos time = 0; fireNextTimer(time);) {
  }
  std::move(replace).Cancel();
}

// `time` is the latest reading of the clock. False when the thread may leave.
bool Executor::fireNextTimer(os::Nanos& time) {
  submitLock_.lock();
  if (timersAreOver()) {
    submitLock_.unlock();
    return false;
  }
  const Timers::Next next = timers_.next(time, [&] { return queue_.reserve(); });
  if (next.kind == Timers::Next::kAdmit && timers_.fallDue(*next.record)) {
    if (Group* group = next.record->group()) group->offer(*next.record);
    admitDueAndUnlock(*next.record);
    return true;
  }
  // Until distant timers are sorted, or a claimed one is out of the heap, the pool cannot tell that it is idle.
  if (next.sorted || next.kind == Timers::Next::kAdmit) announceProgress();
  if (next.kind == Timers::Next::kSleep) {
    timers_.sleepAndUnlock(time, submitLock_);
    return true;
  }
  const auto action = next.kind == Timers::Next::kExpire ? next.record->requestStop(TaskRecord::Reason::kExpire)
                                                         : TaskRecord::StopAction{};
  submitLock_.unlock();
  carryOut(action, LIBPOOL_EXPIRED);
  if (next.kind != Timers::Next::kRetryStart) return true;

  const bool needed = growForWaitingTasks();
  submitLock_.lock();
  // A worker that did start may yet die in on_worker_start, so the back-off ends only once no worker is needed.
  needed ? timers_.scheduleStartRetry() : timers_.resetStartBackOff();
  submitLock_.unlock();
  rescueQueue(false);  // in case the pool was shut down meanwhile
  return true;
}

// Asks each task that `next` gives to stop. `next` is called under the submit lock, which keeps the record alive.
void Executor::stopTimers(absl::FunctionRef<TaskRecord*()> next, TaskRecord::Reason reason, libpool_status_t outcome) {
  repeatWhile([&] {
    submitLock_.lock();
    TaskRecord* record = next();
    const auto action = record != nullptr ? record->requestStop(reason) : TaskRecord::StopAction{};
    submitLock_.unlock();
    carryOut(action, outcome);
    return record != nullptr;
  });
}

}  // namespace libpool
