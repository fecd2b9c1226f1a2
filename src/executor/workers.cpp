// A worker's life: reserved, started, running tasks, retired.
#include "executor/idle.h"
#include "executor/running.h"
#include "task/callback.h"

namespace libpool {

// Counts a worker that the caller, who holds a pin, must start with addWorker once it has unlocked. Null on exhaustion.
Worker* Executor::reserveWorker() {
  auto* worker = os::create<Worker>(*this, false);
  if (worker == nullptr) {
    countFailedStart();
    return nullptr;
  }
  setControl(control().withWorkers(1));
  roster_.add(*worker);
  worker->number = ++workersNumbered_;
  worker->poolSize = workerCount();
  return worker;
}

void Executor::unreserveWorker(Worker& worker) {
  if (worker.hasFirstJob()) unaccept(worker.first);
  if (worker.number == workersNumbered_) --workersNumbered_;
  setControl(control().withWorkers(-1));
  roster_.remove(worker);
  os::destroy(&worker);
  startDecided_.notifyAll();
}

// On failure the reservation is undone. Tasks that were queued in reliance on it are rescued when the caller unpins.
bool Executor::addWorker(Worker& worker) {
  bool started = false;
  andThen([&] { started = launch(worker); },
          [&] {
            os::Wake wake;
            const os::Locked locked(submitLock_);
            if (started) {
              confirmStart(worker);
              wake = worker.launched.open();
            } else {
              unreserveWorker(worker);
              countFailedStart();
            }
          });
  return started;
}

// By the starter and by the new thread, whichever gets here first.
void Executor::confirmStart(Worker& worker) {
  if (std::exchange(worker.started, true)) return;
  largestSize_ = std::max(largestSize_, worker.poolSize);
  if (startedWorkers_++ == 0) startDecided_.notifyAll();
}

void Executor::countFailedStart() {
  ++threadFailures_;
  if (waitingJobs() > 0) scheduleStartRetry();
}

// Starts the workers that the waiting tasks would get if they were submitted now. False if they need none.
bool Executor::growForWaitingTasks() {
  bool needed = false;
  // Bounded, since workers may die in on_worker_start as fast as they come.
  for (std::uint64_t started = 0;; ++started) {
    Worker* worker = nullptr;
    {
      const os::Locked locked(submitLock_);
      const os::Locked bothLocked(takeLock_);
      if (waitingJobs() <= freeWorkers() || started >= tuning_.max_threads) return needed;
      const bool overfull = waitingJobs() - freeWorkers() > tuning_.queue_capacity;
      if (state() >= RunState::kStop || !belowMax() || !(belowCore() || growsFirst() || overfull)) return needed;
      needed = true;
      worker = reserveWorker();
    }
    if (worker == nullptr || !addWorker(*worker)) return true;
  }
}

void Executor::serveAsWorker(Worker& worker) {
  {
    const os::Locked locked(submitLock_);
    confirmStart(worker);
  }
  worker.indexed.wait(os::kForever);
  os::checkers::acquire(successionToken());
  Runner runner(*this, runnerRole(), &worker);
  runner.frame.becomeWorker(worker.index);
  runner.frame.task = worker.first.task;
  runner.busy = worker.hasFirstJob();
  andThen([&] { runWorker(runner); }, [&] { processWorkerExit(runner); });
}

inline bool Executor::getTask(Runner& runner, Job& job) {
  const bool locked = takeLock_.tryLock();
  if (ABSL_PREDICT_FALSE(!locked || !takeNext(runner, job))) {
    Job awaited;  // a copy, so that `job` can stay in registers
    if (!awaitTask(runner, awaited, !locked)) return false;
    job = awaited;
  }
  if (!isHidden(job)) runner.worker->tally.running.add(1);
  runner.worker->spin.tookTask();
  return true;
}

void Executor::runWorker(Runner& runner) {
  Worker& worker = *runner.worker;
  callIfSet(fixed_.on_worker_start, fixed_.context);
  worker.ready = true;
  Job job = worker.first;
  for (bool hasJob = worker.hasFirstJob(); hasJob || getTask(runner, job); hasJob = false) runJob(runner, job);
}

// From here on the thread is no worker, but holds a pin.
void Executor::retire(Worker& worker) {
  worker.retired = true;
  ++pins_;
  --startedWorkers_;
  setControl(control().withWorkers(-1));
  // A successor should get this index, unless the exit hook may still use it.
  if (fixed_.on_worker_exit == nullptr) tryToLeave(worker);
  announceProgress();
}

void Executor::removeFromRoster(Worker& worker) {
  if (!worker.rosterLink.linked()) return;
  roster_.remove(worker);
  for (const auto counter : {&Tally::succeeded, &Tally::failed, &Tally::cancelled, &Tally::discarded}) {
    (sharedTally_.*counter).addShared(static_cast<std::int64_t>((worker.tally.*counter).read()));
  }
}

void Executor::processWorkerExit(Runner& runner) {
  Worker& worker = *runner.worker;
  if (!worker.retired) return replaceWorker(runner);
  // Still as a runner: a successor may be waiting for this index, so a task that the hook waits for must run here.
  callIfSet(fixed_.on_worker_exit, fixed_.context);
}

// A task or a hook has ended the thread. The worker stays counted until its successor is, so the size never dips.
void Executor::replaceWorker(Runner& runner) {
  Worker& worker = *runner.worker;
  if (!worker.ready && worker.hasFirstJob()) {
    Ending aborted;
    finish(runner, worker.first, aborted);
  }
  callIfSet(fixed_.on_worker_exit, fixed_.context);
  runner.frame.role = Frame::Role::kCallback;

  submitLock_.lock();
  markFree(runner);
  tryToLeave(worker);
  if (!worker.ready) countFailedStart();
  // One that did nothing but die in on_worker_start gets no successor, or the pool could start threads for ever.
  const bool replaced = (worker.ready || worker.hasFirstJob()) && !workIsOver() && workerCount() <= tuning_.max_threads;
  Worker* successor = replaced ? reserveWorker() : nullptr;
  if (successor != nullptr) --successor->poolSize;
  retire(worker);
  submitLock_.unlock();
  if (successor != nullptr) addWorker(*successor);
}

bool Executor::stranded() const {
  return workerCount() == 0 && state() < RunState::kStop && waitingJobs() > 0 && !retriesStarts();
}

// Starts a worker for queued tasks that have none, or ends them. One thread does it, however many find them.
void Executor::rescueQueue(bool mayStartWorker) {
  {
    const os::Locked locked(submitLock_);
    if (!stranded() || std::exchange(rescuing_, true)) return;
  }
  const Frame frame(*this, Frame::Role::kDraining);
  repeatWhile([&] {
    submitLock_.lock();
    rescuing_ = stranded();
    const bool goesOn = rescuing_;
    Worker* worker = goesOn && std::exchange(mayStartWorker, false) ? reserveWorker() : nullptr;
    Job job;
    const bool evicted = goesOn && worker == nullptr && evictQueued(job);
    submitLock_.unlock();
    if (worker != nullptr) addWorker(*worker);
    if (evicted) endUnrun(job, LIBPOOL_NO_THREAD);
    return goesOn;
  });
}

}  // namespace libpool
