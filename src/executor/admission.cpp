// Deciding what becomes of a new task: a new worker, the queue, or the when_full policy.
#include "executor/admission.h"

#include "executor/submission.h"
#include "task/callback.h"

namespace libpool {
namespace {

// Bounds how long a batch keeps other submitters waiting.
constexpr std::size_t kBatchPerLock = 256;

bool countsAsRejected(libpool_status_t status) {
  return status == LIBPOOL_FULL || status == LIBPOOL_TIMEOUT || status == LIBPOOL_SHUT_DOWN ||
         status == LIBPOOL_NO_THREAD;
}

}  // namespace

bool Executor::needsRecord(const libpool_task_t& description) const {
  return ranked() || description.group != nullptr || description.destroy_result != nullptr ||
         description.delay_ns > 0 || description.period_ns > 0 || description.timeout_ns > 0;
}

Task* Executor::createRecord(const libpool_task_t& description, unsigned traits, std::uint32_t references) {
  traits |= (ranked() ? Task::kRanked : 0) | (spins_ ? Task::kSpins : 0);
  return Task::create(*records_, description, traits, references);
}

libpool_status_t Executor::admitPlain(libpool_run_fn run, libpool_call_fn call, void* argument) {
  return submit({.size = sizeof(libpool_task_t), .run = run, .call = call, .arg = argument}, nullptr);
}

libpool_status_t Executor::submit(const libpool_task_t& description, libpool_future_t** future) {
  if (future == nullptr && !needsRecord(description)) {
    const Job job{{description.run, description.call, description.arg, description.destroy_arg}};
    return tryQueueAtOnce(job) ? LIBPOOL_OK : admit(description, nullptr, nullptr);
  }
  const auto* group = reinterpret_cast<const Group*>(description.group);
  const std::uint32_t references = (future != nullptr ? 1 : 0) + (group != nullptr && group->collects() ? 1 : 0);
  Task* task = createRecord(description, 0, references);
  if (task == nullptr) {
    const os::Locked locked(submitLock_);
    if (state() == RunState::kRunning) return LIBPOOL_NO_MEMORY;
    ++rejected_;
    return LIBPOOL_SHUT_DOWN;
  }
  if (future != nullptr) *future = reinterpret_cast<libpool_future_t*>(task);
  return !task->is(Task::kTimed) && tryQueueAtOnce({.task = task}) ? LIBPOOL_OK : admit(description, task, future);
}

libpool_status_t Executor::submitBatch(libpool_task_t description, void* const* arguments, std::size_t count,
                                       std::size_t& accepted) {
  const bool plain = !needsRecord(description);
  Job job{{description.run, description.call, nullptr, description.destroy_arg}};
  for (std::size_t next = 0; next < count; accepted = next) {
    if (plain) {
      os::checkers::release(startToken(job));
      os::Wake wake;
      const os::Locked locked(submitLock_);
      const std::size_t end = next + std::min(count - next, kBatchPerLock);
      for (; next < end && mayQueueAtOnce() && queue_.reserve(); ++next, ++dispatched_, ++accepted_) {
        job.work.argument = arguments[next];
        queue_.push(job);
      }
      if (next > accepted) {
        wake = signalWork();
        continue;
      }
    }
    description.arg = arguments[next++];
    // `accepted` is current here, for a caller that cleans up after a task that runs inline and exits the thread.
    if (const libpool_status_t status = submit(description, nullptr); status != LIBPOOL_OK) return status;
  }
  return LIBPOOL_OK;
}

libpool_status_t Executor::admit(const libpool_task_t& description, Task* task, libpool_future_t** future) {
  Submission submission(description, task);
  os::checkers::ignoreRaces(&submission, sizeof submission);
  os::checkers::release(startToken(submission.job));
  submission.awaitable = future != nullptr || description.group != nullptr;
  const absl::Cleanup undo = [&] {
    if (submission.status == LIBPOOL_OK) return;
    if (future != nullptr) *future = nullptr;
    if (task != nullptr) task->free();
  };
  if (const Step step = planUnderLocks(submission); step != Step::kDone) {
    whilePinned(Frame::Role::kCallback, [&] {
      // For a thread that a callback ends while it stands in the line.
      const absl::Cleanup leaveLine = [&] {
        if (!submission.blocked || submission.done) return;
        const os::Locked locked(submitLock_);
        roomLine_.remove(*submission.blocked);
      };
      carryThrough(submission, step);
    });
  }
  if (submission.status == LIBPOOL_CANCELLED) submission.group->noteRefusal();
  return submission.status;
}

// Pins the pool at the first step that is not the last.
Executor::Step Executor::planUnderLocks(Submission& submission) {
  const absl::Cleanup wake = [&] { submission.wakes = {}; };
  const os::Locked locked(submitLock_);
  const os::Locked bothLocked(takeLock_);
  const Step step = plan(submission);
  if (step != Step::kDone && !std::exchange(submission.pinned, true)) ++pins_;
  if (countsAsRejected(submission.status)) ++rejected_;
  submission.done = submission.status != LIBPOOL_EMPTY;
  if (submission.blocked && submission.done) roomLine_.remove(*submission.blocked);
  return step;
}

void Executor::carryThrough(Submission& submission, Step step) {
  for (;; step = planUnderLocks(submission)) {
    switch (step) {
      case Step::kDone:
        return;
      case Step::kRunInline:
        return runInline(submission.job);
      case Step::kDiscard:
        return endUnrun(submission.victim, LIBPOOL_DISCARDED);
      case Step::kPlanAgain:
        os::giveWay();
        break;
      case Step::kStartWorker:
        submission.mayStartWorker = addWorker(*submission.worker);
        break;
      case Step::kStartWorkerWithTask:
        // A start that fails, even by ending this thread, takes the acceptance back.
        submission.status = LIBPOOL_EMPTY;
        submission.mayStartWorker = addWorker(*submission.worker);
        if (!submission.mayStartWorker) break;
        submission.status = LIBPOOL_OK;
        return;
      case Step::kAwaitStart:
        startDecided_.wait(submission.ticket, os::kForever);
        break;
      case Step::kCheckStack:
        submission.hasStack = Frame::hasStackForInlineRun();
        break;
      case Step::kPauseForRoom:
        pauseForRoom();
        break;
      case Step::kStartTimer:
        submission.mayStartTimer = startTimerThread();
        break;
      case Step::kAskPolicy:
        if (!askPolicy(submission)) return;
        break;
      case Step::kWaitForRoom:
        submission.blocked->changed.wait(submission.ticket, submission.blockDeadline,
                                         os::Event::Spin{submission.spins});
        submission.waitedForRoom = true;
        break;
    }
  }
}

Executor::Step Executor::plan(Submission& submission) {
  if (submission.status != LIBPOOL_EMPTY) return Step::kDone;  // answered while it stood in the line
  if (submission.blocked) RoomLine::passOn(*submission.blocked);
  if (std::exchange(submission.waitedForRoom, false) && workerCount() == 0) submission.mayStartWorker = true;
  if (state() != RunState::kRunning) return submission.refuse(LIBPOOL_SHUT_DOWN);
  if (submission.group != nullptr && submission.group->cancelled()) return submission.refuse(LIBPOOL_CANCELLED);
  if (submission.has(Task::kExempt) && closing_) return submission.refuse(LIBPOOL_SHUT_DOWN);
  if (submission.has(Task::kTimed) && timerThread_ != TimerThread::kRunning) {
    // Only a running timer thread is relied on: a start may fail. The starter's own callback cannot wait for it.
    return submission.mayStartTimer ? Step::kStartTimer : submission.refuse(LIBPOOL_NO_THREAD);
  }
  if (deepRuns_ > 0 && submission.awaitable && !submission.has(Task::kNeverInline) &&
      Frame::inside(this, Frame::Role::kRunner) && !Frame::hasStackForSubtask()) {
    return submission.refuse(LIBPOOL_NO_MEMORY);
  }
  if (submission.has(Task::kExempt)) return planDelay(submission);

  const bool servedOthers = !roomLine_.empty() && serveRoomLine(submission.wakes);
  if (submission.status != LIBPOOL_EMPTY) return Step::kDone;
  if (servedOthers) return Step::kPlanAgain;
  const bool room = roomLine_.empty() && hasRoom();
  if (submission.mayStartWorker && belowMax() &&
      (belowCore() || !room || (growsFirst() && inFlight() >= workerCount()))) {
    if (Worker* worker = reserveWorker()) return planWorker(submission, *worker);
    submission.mayStartWorker = false;
  }
  if (workerCount() == 0) return submission.refuse(LIBPOOL_NO_THREAD);
  // A start that is under way may fail. A thread inside spawn_thread cannot wait for it: it may be its own.
  if (startedWorkers_ == 0 && !Frame::inside(this, Frame::Role::kStarting)) {
    submission.ticket = startDecided_.ticket();
    return Step::kAwaitStart;
  }
  if (!room) return planWhenFull(submission);
  acceptIntoQueue(submission, submission.wakes);
  return Step::kDone;
}

Executor::Step Executor::planWorker(Submission& submission, Worker& worker) {
  submission.worker = &worker;
  // The newcomer may not pass the line for room, nor a serial pool's tasks that a failed start left queued. And a
  // worker that has to wait for an index must hold no task that the index's owner could be waiting for.
  if (!roomLine_.empty() || (serial() && queue_.size() > 0) || worker.index < 0) return Step::kStartWorker;
  if (!accept(submission, Task::Phase::kRunning)) {
    unreserveWorker(worker);
    return Step::kDone;
  }
  ++dispatched_;
  worker.first = submission.job;
  worker.tally.running.add(1);
  return Step::kStartWorkerWithTask;
}

// All that can fail comes first, so that a refusal changes nothing.
bool Executor::accept(Submission& submission, Task::Phase phase) {
  if (Task* task = submission.job.task) {
    if (task->is(Task::kExpires) && !deadlines_.reserve()) {
      submission.refuse(LIBPOOL_NO_MEMORY);
      return false;
    }
    task->begin(phase);
    if (submission.group != nullptr && !submission.group->join(*task)) {
      submission.refuse(LIBPOOL_CANCELLED);
      return false;
    }
    if (task->is(Task::kTimed)) task->timing().order = timersNumbered_++;
    if (task->is(Task::kExpires)) {
      task->expiry().deadline = submission.deadline();
      addTimer(deadlines_, submission.deadline(), *task, submission.submitted);
    }
  }
  ++accepted_;
  submission.status = LIBPOOL_OK;
  return true;
}

// Whether nothing but room is lacking.
bool Executor::mayQueue(const Submission& submission) const {
  return state() == RunState::kRunning && startedWorkers_ > 0 &&
         (!submission.has(Task::kTimed) || timerThread_ == TimerThread::kRunning);
}

bool Executor::acceptIntoQueue(Submission& submission, Wakes& wakes) {
  if (!queue_.reserve()) {
    submission.refuse(LIBPOOL_NO_MEMORY);
    return false;
  }
  if (!accept(submission, Task::Phase::kQueued)) return false;
  wakes.worker.add(enqueue(submission.job));
  queue_.keepInboxShort();
  return true;
}

// For the first job of a worker that did not start. As it was running, nobody can have claimed it.
void Executor::unaccept(const Job& job) {
  --accepted_;
  --dispatched_;
  if (job.task == nullptr) return;
  forgetTimers(*job.task);
  if (Group* group = job.task->group()) group->withdraw(*job.task);
}

// Queues a task that is never refused. True if a new task would have got a new worker.
bool Executor::enqueueExempt(Task& task, os::Wake& wake) {
  bool grows = belowMax() && (belowCore() || inFlight() >= workerCount());
  if (grows && !belowCore() && !growsFirst()) {
    const os::Locked locked(takeLock_);
    grows = queueIsFull();
  }
  wake = enqueue({.task = &task});
  if (queue_.inboxIsLong()) {
    const os::Locked locked(takeLock_);
    queue_.keepInboxShort();
  }
  return grows;
}

}  // namespace libpool
