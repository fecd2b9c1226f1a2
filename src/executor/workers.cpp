// A worker's life: reserved, started, running tasks, retired.
#include "executor/idle.h"
#include "executor/running.h"
#include "task/callback.h"

namespace libpool {

// Counts a worker that the caller, who holds a pin, must start with addWorker once it has unlocked. Null on exhaustion.
Worker* Executor::reserveWorker() {
  auto* worker = os::create<Worker>(*this);
  if (worker == nullptr) {
    ++threadFailures_;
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
}

// On failure the reservation is undone. Tasks that were queued in reliance on it are rescued when the caller unpins.
bool Executor::addWorker(Worker& worker) {
  const std::uint32_t poolSize = worker.poolSize;  // once started, it may leave and be freed at any time
  bool started = false;
  andThen([&] { started = launch(worker); },
          [&] {
            const os::Locked locked(submitLock_);
            if (started) {
              largestSize_ = std::max(largestSize_, poolSize);
            } else {
              ++threadFailures_;
              unreserveWorker(worker);
            }
          });
  return started;
}

void Executor::serveAsWorker(Worker& worker) {
  Runner runner(*this, Frame::Role::kRunner, &worker);
  runner.frame.workerIndex = worker.index;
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
  setControl(control().withWorkers(-1));
  // A successor should get this index, unless the exit hook may still use it.
  if (fixed_.on_worker_exit == nullptr) removeFromRoster(worker);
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
  runner.frame.role = Frame::Role::kCallback;
  andThen([&] { callIfSet(fixed_.on_worker_exit, fixed_.context); },
          [&] {
            const os::Locked locked(submitLock_);
            removeFromRoster(worker);
          });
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
  removeFromRoster(worker);
  if (!worker.ready) ++threadFailures_;
  // One that did nothing but die in on_worker_start gets no successor, or the pool could start threads for ever.
  const bool replaced = (worker.ready || worker.hasFirstJob()) && !workIsOver() && workerCount() <= tuning_.max_threads;
  Worker* successor = replaced ? reserveWorker() : nullptr;
  if (successor != nullptr) --successor->poolSize;
  retire(worker);
  submitLock_.unlock();
  if (successor != nullptr) addWorker(*successor);
}

bool Executor::stranded() const { return workerCount() == 0 && state() < RunState::kStop && queue_.size() > 0; }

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
