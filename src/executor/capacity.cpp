// How full a pool is. A worker is free unless it holds a job; each free worker makes room for one more queued task.
#include "executor/executor.h"

namespace libpool {
namespace {

std::uint64_t saturatingSum(std::uint64_t left, std::uint64_t right) {
  return left > UINT64_MAX - right ? UINT64_MAX : left + right;
}

std::uint64_t excess(std::uint64_t of, std::uint64_t over) { return of > over ? of - over : 0; }

}  // namespace

bool Executor::unbounded() const { return tuning_.queue_capacity == 0 && tuning_.queue != LIBPOOL_QUEUE_HANDOFF; }

bool Executor::growsFirst() const {
  return unbounded() || tuning_.core_threads == 0 || hasFlag(tuning_, LIBPOOL_POOL_GROW_FIRST);
}

bool Executor::belowCore() const { return workerCount() < std::max(tuning_.core_threads, 1U); }

bool Executor::belowMax() const { return workerCount() < tuning_.max_threads; }

std::uint64_t Executor::finishedJobs() const { return finished_.read() + finishedEarly_.read(); }

// Never too low: the finished counts only grow.
std::uint64_t Executor::inFlight() const { return dispatched_ - finishedJobs(); }

std::uint64_t Executor::freeWorkers() const {
  // A worker above max_threads leaves instead of taking another task.
  return excess(std::min(workerCount(), tuning_.max_threads), inFlight() - waitingJobs());
}

std::uint64_t Executor::waitingJobs() const { return queue_.size() + roomLine_.deferredCount(); }

// Exempt tasks take no room in the queue, but they do use up free workers.
std::uint64_t Executor::freeForOrdinaryTasks() const { return excess(freeWorkers(), queue_.exempt()); }

bool Executor::hasRoom() const {
  return unbounded() || queue_.size() - queue_.exempt() < saturatingSum(tuning_.queue_capacity, freeForOrdinaryTasks());
}

// Counting exempt tasks too, which make the pool grow as others do.
bool Executor::queueIsFull() const {
  return !unbounded() && waitingJobs() >= saturatingSum(tuning_.queue_capacity, freeWorkers());
}

// Works out how many more tasks are sure to be simply queued, so that a submit need not read the workers' cache line.
bool Executor::refreshQueueAtOnce() {
  if (state() != RunState::kRunning || belowCore() || startedWorkers_ == 0 || !roomLine_.empty() || deepRuns_ > 0) {
    return false;
  }
  std::uint64_t mostInFlight = std::min(workerCount(), tuning_.max_threads);
  if (!(belowMax() && growsFirst())) {
    mostInFlight = unbounded() ? UINT64_MAX : saturatingSum(mostInFlight, tuning_.queue_capacity);
  }
  queueAtOnceBelow_ = saturatingSum(finishedJobs(), mostInFlight);
  return dispatched_ < queueAtOnceBelow_;
}

// Also called when the tuning has changed, to renew what follows from the two.
void Executor::setControl(Control control) {
  control_.store(control.word(), std::memory_order_release);
  leaveAsked_.store(control.state() >= RunState::kStop || control.workers() > tuning_.max_threads,
                    std::memory_order_relaxed);
  queueAtOnceBelow_ = 0;
}

}  // namespace libpool
