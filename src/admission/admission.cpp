#include "admission/admission.h"

namespace libpool {

namespace {

bool countsAsRejected(libpool_status_t status) {
  return status == LIBPOOL_FULL || status == LIBPOOL_TIMEOUT || status == LIBPOOL_SHUT_DOWN ||
         status == LIBPOOL_NO_THREAD;
}

}  // namespace

Load Admission::load() const {
  return {.workers = parts_.workers.count(),
          .inFlight = parts_.submits.inFlight(parts_.finishes),
          .queued = parts_.queue.size(),
          .ignoringCapacity = parts_.queue.ignoringCapacity(),
          .deferred = line_.deferredCount()};
}

TaskRecord* Admission::takeDueTask() {
  const bool mayNeedWorker = waitingTasks() > 0 || parts_.workers.count() < parts_.limits.sizes().core;
  if (mayNeedWorker || !parts_.lifecycle.acceptsTimers() || !parts_.queue.reserve()) return nullptr;
  return parts_.timers.takeIfDue(os::now());
}

bool Admission::reopenFastPath() {
  if (!parts_.lifecycle.running() || !parts_.workers.anyStarted() || !line_.empty() || deepRuns_ > 0) return false;
  parts_.submits.openFastPath(parts_.finishes, parts_.limits.mostInFlight(parts_.workers.count()));
  return parts_.submits.fastPathIsOpen();
}

void Admission::planNextStep(Submission& submission) {
  if (submission.inLine) RoomLine::passOn(*submission.blocked);
  // While it waited for room, the last worker may have gone.
  if (submission.step == Step::kWaitForRoom && parts_.workers.count() == 0) submission.mayStartWorker = true;
  submission.step = submission.answered() ? Step::kDone : plan(submission);
  if (submission.answered()) leaveLine(submission);
  if (countsAsRejected(submission.status)) parts_.submits.reject();
}

void Admission::leaveLine(Submission& submission) {
  if (std::exchange(submission.inLine, false)) line_.remove(*submission.blocked);
}

Step Admission::plan(Submission& submission) {
  const bool delayed = submission.has(TaskRecord::kIgnoresCapacity);
  if (!parts_.lifecycle.running()) return submission.refuse(LIBPOOL_SHUT_DOWN);
  if (submission.group != nullptr && submission.group->cancelled()) return submission.refuse(LIBPOOL_CANCELLED);
  if (delayed && !parts_.lifecycle.acceptsTimers()) return submission.refuse(LIBPOOL_SHUT_DOWN);
  if (submission.has(TaskRecord::kTimed) && !parts_.timers.threadIsRunning()) {
    // Only a running timer thread is relied on, since a start may fail.
    return submission.mayStartTimerThread ? Step::kStartTimerThread : submission.refuse(LIBPOOL_NO_THREAD);
  }
  if (deepRuns_ > 0 && submission.awaitable && !submission.has(TaskRecord::kNeverInline) &&
      inside(ThreadScope::Role::kRunner) && !ThreadScope::hasStackForSubtask()) {
    return submission.refuse(LIBPOOL_NO_MEMORY);
  }
  if (!delayed) return planPlace(submission);
  accept(submission, TaskRecord::Phase::kDelayed);
  return Step::kDone;
}

Step Admission::planPlace(Submission& submission) {
  const bool servedOthers = !line_.empty() && serveLine(submission.wakes);
  if (submission.answered()) return Step::kDone;
  if (servedOthers) return Step::kPlanAgain;

  const Load now = load();
  const bool full = !line_.empty() || !parts_.limits.hasRoom(now);
  if (submission.mayStartWorker && parts_.limits.wantsWorker(now.workers, now.inFlight >= now.workers, full)) {
    if (Worker* worker = parts_.workers.reserve()) return planWorker(submission, *worker);
    submission.mayStartWorker = false;
  }
  if (now.workers == 0) return submission.refuse(LIBPOOL_NO_THREAD);
  // A start that is under way may fail. A thread inside spawn_thread cannot wait for it: it may be its own.
  if (!parts_.workers.anyStarted() && !inside(ThreadScope::Role::kStarting)) {
    submission.ticket = parts_.workers.startDecided().ticket();
    return Step::kAwaitStart;
  }
  if (full) return planWhenFull(submission);
  acceptIntoQueue(submission, submission.wakes);
  return Step::kDone;
}

Step Admission::planWorker(Submission& submission, Worker& worker) {
  submission.worker = &worker;
  // The newcomer may not pass the line for room, nor a serial pool's tasks that a failed start left queued. And a
  // worker that has to wait for an index must hold no task that the index's owner could be waiting for.
  if (!line_.empty() || (serial() && parts_.queue.size() > 0) || worker.index < 0) return Step::kStartWorker;
  if (!accept(submission, TaskRecord::Phase::kRunning)) {
    parts_.workers.cancel(worker);
    return Step::kDone;
  }
  parts_.submits.dispatch();
  worker.firstTask = submission.task;
  worker.runs.running.add(1);
  return Step::kStartWorkerWithTask;
}

// All that can fail comes first, so that a refusal changes nothing.
bool Admission::accept(Submission& submission, TaskRecord::Phase phase) {
  if (TaskRecord* record = submission.task.record) {
    if (!parts_.timers.reserve(*record)) {
      submission.refuse(LIBPOOL_NO_MEMORY);
      return false;
    }
    record->begin(phase);
    if (submission.group != nullptr && !submission.group->join(*record)) {
      submission.refuse(LIBPOOL_CANCELLED);
      return false;
    }
    if (record->is(TaskRecord::kTimed)) addTimers(*record, submission.description, submission.submitted);
  }
  parts_.submits.accept();
  submission.status = LIBPOOL_OK;
  return true;
}

void Admission::addTimers(TaskRecord& record, const libpool_task_t& description, os::Nanos submitted) {
  const os::Nanos due = os::later(submitted, std::max<os::Nanos>(description.delay_ns, 0));
  parts_.timers.add(record, submitted, due, os::later(submitted, description.timeout_ns));
}

bool Admission::tryAddTimers(TaskRecord& record, const libpool_task_t& description, os::Nanos submitted) {
  if (!parts_.lifecycle.acceptsTimers() || !parts_.timers.threadIsRunning() || deepRuns_ > 0 ||
      record.is(TaskRecord::kGrouped) || !parts_.timers.reserve(record)) {
    return false;
  }
  if (record.is(TaskRecord::kIgnoresCapacity)) record.begin(TaskRecord::Phase::kDelayed);
  addTimers(record, description, submitted);
  return true;
}

bool Admission::acceptIntoQueue(Submission& submission, Wakes& wakes) {
  if (!parts_.queue.reserve()) {
    submission.refuse(LIBPOOL_NO_MEMORY);
    return false;
  }
  if (!accept(submission, TaskRecord::Phase::kQueued)) return false;
  parts_.submits.dispatch();
  parts_.queue.push(submission.task);
  parts_.queue.keepInboxShort();
  wakes.worker = parts_.idle.signalWork();
  return true;
}

void Admission::takeAcceptanceBack(const Task& task) {
  parts_.submits.takeAcceptanceBack();
  parts_.submits.takeBack();
  if (task.record == nullptr) return;
  parts_.timers.forget(*task.record);
  if (Group* group = task.record->group()) group->withdraw(*task.record);
}

void Admission::remove(TaskRecord& record) {
  if (DeferredTask* deferred = record.deferral()) {
    line_.take(*deferred);
  } else {
    parts_.queue.remove(record);
  }
}

bool Admission::evict(Task& task, ArgumentBuffer& buffer) {
  if (!parts_.queue.take(task, buffer, TaskRecord::Phase::kClaimed) && !line_.evict(task)) return false;
  takeOverFromPool(task, TaskRecord::Phase::kQueued);
  return true;
}

void Admission::takeOverFromPool(const Task& task, TaskRecord::Phase from) {
  from == TaskRecord::Phase::kDelayed ? parts_.timers.takeOver(*task.record) : parts_.submits.takeBack();
  if (task.record != nullptr) parts_.timers.forget(*task.record);
  parts_.submits.beginOnCallerThread();
}

}  // namespace libpool
