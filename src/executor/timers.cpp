// Delays, periods and deadlines.
//
// The timer thread starts with the first timed task: none -> starting -> running. It holds a pin, sleeps until the
// earliest time in either heap, and leaves once no timer is left or can come. It runs no task: a due one is queued.
// A record in a heap cannot be freed, since its ender takes it out first, under the submit lock.
#include "executor/running.h"
#include "executor/submission.h"

namespace libpool {
namespace {

// How soon a due task is tried again when the queue has no memory for it.
constexpr os::Nanos kRetryDelay = LIBPOOL_MILLISECOND;

// The back-off between tries to start a worker for tasks that have none.
constexpr os::Nanos kFirstStartRetry = LIBPOOL_MILLISECOND;
constexpr os::Nanos kLongestStartRetry = LIBPOOL_SECOND;

// Bounds how long a search through the timers keeps submitters waiting.
constexpr std::size_t kTimersPassedPerStep = 256;

os::Nanos nextDue(const Series& series, os::Nanos started) {
  if (series.repeat == LIBPOOL_REPEAT_FIXED_DELAY) return os::deadlineAfter(series.period);
  if (series.repeat == LIBPOOL_REPEAT_CATCH_UP) return os::later(series.due, series.period);
  // The run stood for every point of the grid up to its start.
  return os::later(started - (started - series.due) % series.period, series.period);
}

}  // namespace

// The caller holds a pin. False if it is no use to try again.
bool Executor::startTimerThread() {
  {
    const os::Locked locked(submitLock_);
    while (timerThread_ == TimerThread::kStarting) {
      if (timerStarter_ == os::thisThread()) return false;  // in its own spawn_thread
      startDecided_.wait(submitLock_, os::kForever);
    }
    if (timerThread_ == TimerThread::kRunning || state() != RunState::kRunning) return true;
    reserveTimerThread();
  }
  return launchTimerThread();
}

void Executor::reserveTimerThread() {
  timerThread_ = TimerThread::kStarting;
  timerStarter_ = os::thisThread();
  ++pins_;  // the new thread's
}

bool Executor::launchTimerThread() {
  auto* thread = os::create<Worker>(*this, true);
  bool started = false;
  andThen([&] { started = thread != nullptr && launch(*thread); },
          [&] {
            const os::Locked locked(submitLock_);
            if (started) {
              thread->launched.open();
            } else {
              --pins_;
              ++threadFailures_;
              if (thread != nullptr) os::destroy(thread);
            }
            // The new thread may have died by now, and be starting its own successor.
            if (timerThread_ == TimerThread::kStarting && timerStarter_ == os::thisThread()) {
              timerThread_ = started ? TimerThread::kRunning : TimerThread::kNone;
            }
            startDecided_.notifyAll();
          });
  return started;
}

// A callback has ended the timer thread. If it gets no successor, delayed tasks cannot fall due and so end, and
// deadlines fire early rather than never.
void Executor::replaceTimerThread() {
  {
    const os::Locked locked(submitLock_);
    reserveTimerThread();
  }
  launchTimerThread();
  for (bool goesOn = true; goesOn;) {
    submitLock_.lock();
    Job job;
    const bool evicted = timerThread_ == TimerThread::kNone && state() < RunState::kStop && evictDelayed(job);
    const bool expires = !evicted && timerThread_ == TimerThread::kNone && !deadlines_.empty();
    const Task::Duty duty = expires ? deadlines_.popAny().requestStop(Task::Reason::kExpire) : Task::Duty{};
    submitLock_.unlock();
    if (evicted) endUnrun(job, LIBPOOL_NO_THREAD);
    carryOut(duty, LIBPOOL_NO_THREAD);
    goesOn = evicted || expires;
  }
}

void Executor::serveAsTimer() {
  const Frame frame(*this, Frame::Role::kTimer);
  const os::PunctualSleeps punctual;
  absl::Cleanup replace = [&] { replaceTimerThread(); };
  os::Nanos time = 0;
  while (fireNextTimer(time)) {
  }
  std::move(replace).Cancel();  // no callback has ended the thread
}

bool Executor::timersAreOver() const {
  return state() >= RunState::kStop || (state() == RunState::kShutdown && delays_.empty() && deadlines_.empty());
}

// One step: sorts, fires or sleeps. `time` is the latest reading of the clock. False when the thread may leave.
bool Executor::fireNextTimer(os::Nanos& time) {
  submitLock_.lock();
  if (timersAreOver()) {
    submitLock_.unlock();
    return false;
  }
  // Due tasks may never run out, and must not keep the clock from reaching a deadline or a retry.
  if (delays_.earliest() > time || !deadlines_.empty() || startRetryAt_ != os::kForever) time = os::now();
  sortDistantTimers(time);

  if (deadlines_.earliest() <= time && deadlines_.canPop()) {
    const Task::Duty duty = deadlines_.pop().requestStop(Task::Reason::kExpire);
    submitLock_.unlock();
    carryOut(duty, LIBPOOL_EXPIRED);
  } else if (startRetryAt_ <= time) {
    retryStart();
  } else if (delays_.earliest() <= time && delays_.canPop() && queue_.reserve()) {
    admitDue();
  } else {
    awaitNextTimer(time);
  }
  return true;
}

void Executor::sortDistantTimers(os::Nanos time) {
  for (TimerHeap* heap : {&deadlines_, &delays_}) {
    if (heap->sortingStart() > time) continue;
    heap->sortSome();
    announceProgress();  // until now it was not known that none of them is due
  }
}

void Executor::awaitNextTimer(os::Nanos time) {
  const os::Nanos nextDelay = delays_.earliest() <= time ? os::deadlineAfter(kRetryDelay) : delays_.earliest();
  const os::Nanos next =
      std::min({nextDelay, deadlines_.earliest(), delays_.sortingStart(), deadlines_.sortingStart(), startRetryAt_});
  if (next > time) {
    timerSleepsUntil_ = next;
    timersChanged_.wait(submitLock_, next);
    timerSleepsUntil_ = 0;
  }
  submitLock_.unlock();
  if (next <= time) os::giveWay();  // there is more to sort
}

void Executor::admitDue() {
  Task& task = delays_.pop();
  if (!task.fallDue()) return submitLock_.unlock();
  --delayed_;
  if (Group* group = task.group()) group->offer(task);
  os::Wake wake;
  const bool backsOff = startRetryAt_ != os::kForever && retriesStarts();
  Worker* worker = enqueueExempt(task, wake) && !backsOff ? reserveWorker() : nullptr;
  const bool hasWorker = workerCount() > 0;
  submitLock_.unlock();
  wake = {};
  if (worker != nullptr ? !addWorker(*worker) : !hasWorker) rescueQueue(false);
}

// Whether tasks that have no worker can wait for the timer thread to start one.
bool Executor::retriesStarts() const {
  return timerThread_ != TimerThread::kNone && state() == RunState::kRunning && !closing_;
}

void Executor::scheduleStartRetry() {
  if (startRetryAt_ != os::kForever) return;
  startRetryDelay_ = std::clamp(2 * startRetryDelay_, kFirstStartRetry, kLongestStartRetry);
  startRetryAt_ = os::deadlineAfter(startRetryDelay_);
  wakeTimerThreadBy(startRetryAt_);
}

void Executor::retryStart() {
  startRetryAt_ = os::kForever;
  submitLock_.unlock();
  const bool needed = growForWaitingTasks();
  {
    const os::Locked locked(submitLock_);
    // A worker that did start may yet die in on_worker_start, so the back-off ends only once no worker is needed.
    needed ? scheduleStartRetry() : void(startRetryDelay_ = 0);
  }
  rescueQueue(false);  // in case the pool was shut down meanwhile
}

Executor::Step Executor::planDelay(Submission& submission) {
  if (!delays_.reserve()) return submission.refuse(LIBPOOL_NO_MEMORY);
  if (!accept(submission, Task::Phase::kDelayed)) return Step::kDone;
  Task& task = *submission.job.task;
  const os::Nanos due = os::later(submission.submitted, std::max<os::Nanos>(submission.description.delay_ns, 0));
  if (task.is(Task::kPeriodic)) {
    task.series().due = due;
    series_.pushBack(task.series().link);
    delays_.promise(1);
  }
  ++delayed_;
  addTimer(delays_, due, task, submission.submitted);
  return Step::kDone;
}

void Executor::addTimer(TimerHeap& heap, os::Nanos time, Task& task, os::Nanos now) {
  heap.insert(time, task, now);
  wakeTimerThreadBy(std::min(time, heap.sortingStart()));
}

void Executor::wakeTimerThreadBy(os::Nanos time) {
  if (time >= timerSleepsUntil_) return;
  timerSleepsUntil_ = 0;
  timersChanged_.notifyAll();
}

// Once for each task, by its ender.
void Executor::forgetTimers(Task& task) {
  if (task.is(Task::kExpires)) deadlines_.remove(task);
  if (task.is(Task::kPeriodic)) {
    task.series().link.unlink();
    delays_.promise(-1);
  }
}

// After one run of a periodic task: has it wait for the next, or ends it.
void Executor::endPeriod(Runner& runner, Task& task, Ending ending, os::Nanos started) {
  const Job job = task.job();
  if (ending.outcome != LIBPOOL_OK) return finish(runner, job, ending);
  const auto waitsForNext = [&] {
    const os::Locked locked(submitLock_);
    if (state() != RunState::kRunning || closing_) return false;
    if (timerThread_ == TimerThread::kNone) ending.outcome = LIBPOOL_NO_THREAD;
    if (timerThread_ == TimerThread::kNone || !task.awaitNextPeriod()) return false;
    os::checkers::release(endToken());
    runner.frame.task = nullptr;
    runner.count(&Tally::running, -1, sharedTally_);
    markFree(runner);  // from here on a cancel may report the task as ended
    task.series().due = nextDue(task.series(), started);
    ++delayed_;
    // A series that is far behind must not pass the timers that fell due before its last run.
    addTimer(delays_, std::max(task.series().due, started), task, started);
    return true;
  };
  andThen([&] { task.destroyResult(); },
          [&] {
            if (waitsForNext()) return;
            if (ending.outcome == LIBPOOL_OK) ending.outcome = task.stoppedOutcome();
            finish(runner, job, ending);
          });
}

// Cancels the periodic tasks, and if asked those that are not yet due. No more of either can come.
void Executor::cancelTimers(bool notYetDueToo) {
  const os::Nanos time = os::now();
  // Every entry from here on is due, and stays so as the heap changes: only due entries can move there.
  std::size_t dueFrom = notYetDueToo ? SIZE_MAX : 0;
  repeatWhile([&] {
    submitLock_.lock();
    Task* task = series_.popFront();

    dueFrom = std::min(dueFrom, delays_.size());
    for (std::size_t passed = 0; task == nullptr && dueFrom > 0 && passed < kTimersPassedPerStep; ++passed) {
      if (!delays_.allSorted() && delays_[dueFrom - 1].time <= time) {
        delays_.sortSome();
        break;
      }
      if (delays_[dueFrom - 1].time <= time) {
        --dueFrom;
      } else {
        task = delays_[dueFrom - 1].task;
        delays_.remove(*task);
      }
    }
    const Task::Duty duty = task != nullptr ? task->requestStop(Task::Reason::kCancel) : Task::Duty{};
    submitLock_.unlock();
    carryOut(duty, LIBPOOL_CANCELLED);
    if (task == nullptr && dueFrom > 0) os::giveWay();
    return task != nullptr || dueFrom > 0;
  });
}

}  // namespace libpool
