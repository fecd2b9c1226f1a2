// A pool's queue, in arrival or priority order. The locks are the caller's, as for Fifo.
//
// Submitters always push to the FIFO. A priority queue uses it as an inbox, which takers sort into levels, so the two
// sides still never share a lock. A hand-off queue is this queue with a capacity of zero: capacity is the pool's
// business, since it depends on how many workers are free.
//
// A record that someone else has claimed is dropped when it reaches the head; `remove` finds it gone.
#pragma once

#include "queue/fifo.h"
#include "queue/priority_levels.h"

namespace libpool {

class TaskQueue {
 public:
  explicit TaskQueue(bool ranked) : ranked_(ranked) {}

  [[nodiscard]] bool initialize() { return fifo_.initialize(); }

  // Under the submit lock this may be too high, never too low; under both it is exact, as are the next two.
  [[nodiscard]] std::uint64_t size() const {
    const std::uint64_t inInbox = fifo_.size();  // first: a record is counted as sorted before it leaves the inbox
    return inInbox + sorted_.read();
  }
  [[nodiscard]] std::uint64_t exempt() const { return exempt_.read(); }
  [[nodiscard]] std::uint64_t hidden() const { return hidden_.read(); }

  // ---- Under the submit lock ----

  [[nodiscard]] bool reserve() { return fifo_.reserve(); }

  void push(const Job& job) {
    if (job.task != nullptr) countTraits(*job.task, 1);
    fifo_.push(job);
  }

  // ---- Under the take lock ----

  [[nodiscard]] bool mayHaveNext() const { return fifo_.mayHaveNext() || sorted_.read() != 0; }

  // Takes the next job, and moves its record from Queued to `phase`.
  bool take(Job& job, Task::Phase phase) {
    while (ABSL_PREDICT_FALSE(ranked_) ? (job.task = takeRanked()) != nullptr : fifo_.take(job)) {
      if (job.task == nullptr) return true;
      countTraits(*job.task, -1);
      if (job.task->move(Task::Phase::kQueued, phase)) {
        job = job.task->job();
        return true;
      }
    }
    return false;
  }

  // ---- Under both ----

  void remove(Task& task);

  // Takes and claims the oldest job of the lowest priority, but for exempt ones and the first `spared` in line.
  bool takeVictim(std::uint64_t spared, Job& victim);

 private:
  void countTraits(const Task& task, int change) {
    if (ABSL_PREDICT_TRUE(!task.is(Task::kExempt))) return;
    exempt_.addShared(change);
    if (task.is(Task::kHidden)) hidden_.addShared(change);
  }

  void sortInbox();
  LIBPOOL_SLOW_PATH Task* takeRanked();
  Task* findRankedVictim(std::uint64_t spared);

  const bool ranked_;
  Fifo fifo_;

  // Guarded by the take lock.
  PriorityLevels levels_;
  os::Counter sorted_;
  os::Padding behindLevels_;

  // Raised under the submit lock, lowered under the take lock.
  os::Counter exempt_;
  os::Counter hidden_;
};

}  // namespace libpool
