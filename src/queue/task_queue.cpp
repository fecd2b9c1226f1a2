#include "queue/task_queue.h"

namespace libpool {
namespace {

bool claimAsVictim(Task& task) {
  return !task.is(Task::kExempt) && task.move(Task::Phase::kQueued, Task::Phase::kClaimed);
}

}  // namespace

void TaskQueue::sortInbox() {
  if (!fifo_.mayHaveNext()) return;
  // Only what has arrived by now, or a fast submitter could keep a taker here for ever.
  const std::uint64_t arrived = fifo_.size();
  sorted_.add(static_cast<std::int64_t>(arrived));
  std::uint64_t moved = 0;
  for (Job job; moved < arrived && fifo_.take(job); ++moved) levels_.insert(*job.task);
  // The last of them may have been counted but not yet published.
  sorted_.add(-static_cast<std::int64_t>(arrived - moved));
}

Task* TaskQueue::takeRanked() {
  sortInbox();
  Task* task = levels_.first();
  if (task == nullptr) return nullptr;
  levels_.remove(*task);
  sorted_.add(-1);
  return task;
}

void TaskQueue::remove(Task& task) {
  if (task.slot() != nullptr) {
    fifo_.remove(task);
  } else if (ranked_ && levels_.remove(task)) {
    sorted_.add(-1);
  } else {
    return;
  }
  countTraits(task, -1);
}

Task* TaskQueue::findRankedVictim(std::uint64_t spared) {
  sortInbox();
  Task* firstUnspared = levels_.findFromHighest([&](Task&) { return spared-- == 0; });
  if (firstUnspared == nullptr) return nullptr;
  const std::int32_t ceiling = firstUnspared->priority();
  bool pastSpared = false;
  Task* found = levels_.findFromLowest([&](Task& task) {
    pastSpared = pastSpared || &task == firstUnspared;
    if (task.priority() > ceiling) return true;
    return (task.priority() < ceiling || pastSpared) && claimAsVictim(task);
  });
  return found != nullptr && found->priority() <= ceiling ? found : nullptr;
}

bool TaskQueue::takeVictim(std::uint64_t spared, Job& victim) {
  if (ranked_) {
    victim.task = findRankedVictim(spared);
    if (victim.task == nullptr) return false;
    remove(*victim.task);
  } else if (!fifo_.removeOldest(spared, claimAsVictim, victim)) {
    return false;
  }
  if (victim.task != nullptr) victim = victim.task->job();
  return true;
}

}  // namespace libpool
