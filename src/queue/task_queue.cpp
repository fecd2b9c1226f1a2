#include "queue/task_queue.h"

namespace libpool {
namespace {

constexpr std::uint64_t kShortSort = 64;

bool goesBefore(Task& left, Task& right) {
  if (left.priority() != right.priority()) return left.priority() > right.priority();
  return static_cast<std::int32_t>(left.ranking().arrival - right.ranking().arrival) < 0;
}

}  // namespace

void TaskQueue::sortInbox() {
  // A fast submitter could keep a taker here for ever, so a long sort stops at what had arrived by then. A short one
  // does not ask, which would take the submitters' cache line.
  std::uint64_t most = kShortSort;
  for (std::uint64_t moved = 0; moved < most && fifo_.mayHaveNext();) {
    sorted_.add(1);
    Job job;
    if (!fifo_.take(job)) return sorted_.add(-1);
    job.task->ranking().arrival = arrivals_++;
 levelsOf(*job.task).insert(*job.task);
    if (++moved == kShortSort) most += fifo_.size();
  }
}

Task* TaskQueue::takeRanked() {
  sortInbox();
  Task* task = levels_.first();
  Task* exempt = exemptLevels_.first();
  if (task == nullptr || (exempt != nullptr && goesBefore(*exempt, *task))) task = exempt;
  if (task == nullptr) return nullptr;
  levelsOf(*task).remove(*task);
  sorted_.add(-1);
  return task;
}

void TaskQueue::remove(Task& task) {
  if (task.segment() != nullptr) {
    fifo_.remove(task);
  } else if (ranked_ && levelsOf(task).remove(task)) {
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
    return (task.priority() < ceiling || pastSpared) && task.move(Task::Phase::kQueued, Task::Phase::kClaimed);
  });
  return found != nullptr && found->priority() <= ceiling ? found : nullptr;
}

bool TaskQueue::takeVictim(std::uint64_t spared, Job& victim) {
  if (ranked_) {
    victim.task = findRankedVictim(spared);
    if (victim.task == nullptr) return false;
    remove(*victim.task);
  } else if (!fifo_.removeOldest(spared, victim)) {
    return false;
  }
  if (victim.task != nullptr) victim = victim.task->job();
  return true;
}

}  // namespace libpool
