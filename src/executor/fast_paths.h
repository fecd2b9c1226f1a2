// What a submitter and a worker do for nearly every task. Inline, so that each is one function with no call in it.
#pragma once

#include "executor/executor.h"

namespace libpool {

// Where this thread's submits to `pool` wait, if it is a busy worker of that stealing pool.
inline LocalWork* ownWorkIn(const PoolIdentity& pool) {
  const ThreadScope* scope = ThreadScope::innermost();
  return scope != nullptr && &scope->pool == &pool ? scope->ownWork : nullptr;
}

// The argument fits an ArgumentBuffer.
inline libpool_status_t Executor::execute(const Callable& callable) {
  LocalWork* own = stealing_ ? ownWorkIn(*this) : nullptr;
  if (ABSL_PREDICT_TRUE(own != nullptr ? tryQueueLocally(*own, {callable})
                                       : !byPriority_ && tryQueueAtOnce({callable})))
    return LIBPOOL_OK;
  return submit(
      {.run = callable.run, .call = callable.call, .arg = callable.argument, .arg_size = callable.argumentSize},
      nullptr);
}

inline bool Executor::tryQueueLocally(LocalWork& own, const Task& task) {
  os::checkers::release(startToken(*this, task));
  const LocalWork::Pushed pushed = own.offer([this, &own, task] {
    LocalWork::Tasks& tasks = own.tasks();
    // Read under the lock that shutdownNow takes before it evicts: it either finds this task, or is seen here.
    if (ABSL_PREDICT_FALSE(!lifecycle_.running() || !tasks.own.reserve())) return false;
    if (task.record != nullptr) {
      task.record->residence().work = &own;
      if (task.record->is(TaskRecord::kGrouped) && !task.record->group()->join(*task.record)) {
        task.record->residence().work = nullptr;
        return false;
      }
    }
    tasks.accepted.add(1);
    tasks.own.push(task);
    return true;
  });
  if (ABSL_PREDICT_FALSE(pushed == LocalWork::Pushed::kYesAndWorkerWanted)) callForThief(true);
  return pushed != LocalWork::Pushed::kNo;
}

inline libpool_status_t Executor::join(ThreadScope& scope, Half first, void* firstArgument, Half second,
                                       void* secondArgument) {
  LocalWork* own = scope.forks;
  if (ABSL_PREDICT_FALSE(own == nullptr)) {
    const libpool_status_t status = callHalf(first, firstArgument);
    return std::max(status, callHalf(second, secondArgument));
  }
  Fork fork;  // NOLINT(cppcoreguidelines-pro-type-member-init): the rest is written when it is needed
  fork.function = second;
  fork.argument = secondArgument;
  fork.scope = &scope;
  const bool workerWanted = own->pushFork(fork);
  absl::Cleanup whileExiting = [&] { abandonFork(fork, *own); };
  if (ABSL_PREDICT_FALSE(workerWanted)) callForThief(true);
  const libpool_status_t status = callHalf(first, firstArgument);
  std::move(whileExiting).Cancel();
  return std::max(status, ABSL_PREDICT_TRUE(own->popFork(fork)) ? callHalf(fork.function, fork.argument)
                                                                : awaitStolenFork(fork, *own, spins_));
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
  context.busy = !mustLeave && queue_.take(task, context.worker->argument, TaskRecord::Phase::kRunning);
  takeLock_.unlock();
  if (ABSL_PREDICT_FALSE(servesLine)) {
    submitLock_.lock();
    const Wakes wakes = serveLine();
    submitLock_.unlock();
  }
  return context.busy;
}

}  // namespace libpool
