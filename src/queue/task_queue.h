// A pool's queue, in arrival or priority order. The locks are the caller's, as for Fifo.
//
// Submitters always push to the FIFO. A priority queue uses it as an inbox, which takers sort into levels, so the two
// sides rarely share a lock: a submitter sorts only to keep the inbox short while every worker is busy.
// A hand-off queue is this queue with a capacity of zero: capacity is the pool's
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

  // Whether the caller should take the take lock and call keepInboxShort.
  [[nodiscard]] bool inboxIsLong() const {
    return ABSL_PREDICT_FALSE(ranked_) && fifo_.everPushed() % kLongInbox == 0 && fifo_.size() >= kLongInbox;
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

  void keepInboxShort() {
    if (ranked_ && fifo_.size() >= kLongInbox) sortInbox();
  }

  void remove(Task& task);

  // Does a bounded part of takeVictim's search. True once the rest is short.
  [[nodiscard]] bool prepareVictim() { return ranked_ || fifo_.prepareRemoveOldest(); }

  // Of the jobs that count against the capacity, takes and claims the oldest of the lowest priority, but for the first
  // `spared` in line.
  bool takeVictim(std::uint64_t spared, Job& victim);

 private:
  static constexpr std::uint64_t kLongInbox = 128;

  PriorityLevels& levelsOf(const Task& task) { return task.is(Task::kExempt) ? exemptLevels_ : levels_; }

  void countTraits(const Task& task, int change) {
    if (ABSL_PREDICT_TRUE(!task.is(Task::kExempt))) return;
    exempt_.addShared(change);
    if (task.is(Task::kHidden)) hidden_.addShared(change);
  }

  LIBPOOL_SLOW_PATH void sortInbox();
  LIBPOOL_SLOW_PATH Task* takeRanked();
  Task* findRankedVictim(std::uint64_t spared);

  const bool ranked_;
  Fifo fifo_;

  // Guarded by the take lock.
  PriorityLevels levels_;
  PriorityLevels exemptLevels_;  // apart, so that the search for a victim never meets them
  std::uint32_t arrivals_ = 0;
  os::Counter sorted_;
  os::Padding behindLevels_;

  // Raised under the submit lock, lowered under the take lock.
  os::Counter exempt_;
  os::Counter hidden_;
};

}  // namespace libpool
