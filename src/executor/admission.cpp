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
  const absl::Cleanup undo = [&] {
    if (submission.status == LIBPOOL_OK) return;
    if (future != nullptr) *future = nullptr;
    if (task != nullptr) task->free();
  };
  if (const Step step = planUnderLocks(submission); step != Step::kDone) {
    whilePinned(Frame::Role::kCallback, [&] {
      // The group must let go of room_ while the pool is still pinned.
      const absl::Cleanup leaveGroup = [&] { submission.groupVisit.reset(); };
      carryThrough(submission, step);
    });
  }
  return submission.status;
}

// Pins the pool at the first step that is not the last.
Executor::Step Executor::planUnderLocks(Submission& submission) {
  const absl::Cleanup wake = [&] { submission.wake = {}; };
  const os::Locked locked(submitLock_);
  const os::Locked bothLocked(takeLock_);
  const Step step = plan(submission);
  if (step != Step::kDone && !std::exchange(submission.pinned, true)) ++pins_;
  if (countsAsRejected(submission.status)) ++rejected_;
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
      case Step::kStartWorker: {
        // A start that fails, even by ending this thread, takes the acceptance back.
        const libpool_status_t ifStarted = std::exchange(submission.status, LIBPOOL_EMPTY);
        submission.mayStartWorker = addWorker(*submission.worker);
        if (submission.mayStartWorker) submission.status = ifStarted;
        if (submission.status == LIBPOOL_OK) return;
        break;
      }
      case Step::kStartTimer:
        submission.mayStartTimer = startTimerThread();
        break;
      case Step::kAskPolicy:
        if (!askPolicy(submission)) return;
        break;
      case Step::kWaitForRoom:
        waitForRoom(submission);
        break;
    }
  }
}

Executor::Step Executor::plan(Submission& submission) {
  if (state() != RunState::kRunning) return submission.refuse(LIBPOOL_SHUT_DOWN);
  if (submission.group != nullptr && submission.group->cancelled()) return submission.refuse(LIBPOOL_CANCELLED);
  if (submission.has(Task::kExempt) && closing_) return submission.refuse(LIBPOOL_SHUT_DOWN);
  if (submission.has(Task::kTimed) && timerThread_ != TimerThread::kRunning) {
    // Only a running timer thread is relied on: a start may fail. The starter's own callback cannot wait for it.
    return submission.mayStartTimer ? Step::kStartTimer : submission.refuse(LIBPOOL_NO_THREAD);
  }
  if (submission.has(Task::kExempt)) return planDelay(submission);

  const bool room = hasRoom();
  if (submission.mayStartWorker && belowMax() &&
      (belowCore() || !room || (growsFirst() && inFlight() >= workerCount()))) {
    if (Worker* worker = reserveWorker()) return planWorker(submission, *worker);
    submission.mayStartWorker = false;
  }
  if (workerCount() == 0) return submission.refuse(LIBPOOL_NO_THREAD);
  if (!room) return planWhenFull(submission);
  acceptIntoQueue(submission);
  return Step::kDone;
}

Executor::Step Executor::planWorker(Submission& submission, Worker& worker) {
  submission.worker = &worker;
  // Tasks can be left queued when a start fails; in a serial pool the newcomer may not pass them.
  if (serial() && queue_.size() > 0) return Step::kStartWorker;
  if (!accept(submission, Task::Phase::kRunning)) {
    unreserveWorker(worker);
    return Step::kDone;
  }
  ++dispatched_;
  worker.first = submission.job;
  worker.tally.running.add(1);
  return Step::kStartWorker;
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
      addTimer(deadlines_, os::later(submission.submitted, submission.description.timeout_ns), *task,
               submission.submitted);
    }
  }
  ++accepted_;
  submission.status = LIBPOOL_OK;
  return true;
}

bool Executor::acceptIntoQueue(Submission& submission) {
  if (!queue_.reserve()) {
    submission.refuse(LIBPOOL_NO_MEMORY);
    return false;
  }
  if (!accept(submission, Task::Phase::kQueued)) return false;
  submission.wake = enqueue(submission.job);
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

// Queues a task that is never refused, and returns the worker to start for it, if a new task would have got one.
Worker* Executor::enqueueExempt(Task& task, os::Wake& wake) {
  bool grows = belowMax() && (belowCore() || inFlight() >= workerCount());
  if (grows && !belowCore() && !growsFirst()) {
    const os::Locked locked(takeLock_);
    grows = !hasRoom();
  }
  wake = enqueue({.task = &task});
  return grows ? reserveWorker() : nullptr;
}

}  // namespace libpool
