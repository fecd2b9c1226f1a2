#include "queue/task_queue.h"

namespace libpool {
namespace {

constexpr std::uint64_t kShortSort = 64;

bool goesBefore(TaskRecord& left, TaskRecord& right) {
  if (left.priority() != right.priority()) return left.priority() > right.priority();
  return static_cast<std::int32_t>(left.priorityNode().arrival - right.priorityNode().arrival) < 0;
}

}  // namespace

void TaskQueue::sortInbox() {
  // A fast submitter could keep a taker here for ever, so a long sort stops at what had arrived by then. A short one
  // does not ask, which would take the submitters' cache line.
  std::uint64_t most = kShortSort;
  for (std::uint64_t moved = 0; moved < most && fifo_.mayHaveNext();) {
    sorted_.add(1);
    Task task;
    ArgumentBuffer unused;
    if (!fifo_.take(task, unused)) return sorted_.add(-1);
    task.record->priorityNode().arrival = arrivals_++;
    levelsOf(*task.record).insert(*task.record);
    if (++moved == kShortSort) most += fifo_.size();
  }
}

TaskRecord* TaskQueue::takeByPriority() {
  if (fifo_.mayHaveNext()) sortInbox();
  TaskRecord* record = levels_.first();
  TaskRecord* other = levelsIgnoringCapacity_.first();
  if (record == nullptr || (other != nullptr && goesBefore(*other, *record))) record = other;
  if (record == nullptr) return nullptr;
  levelsOf(*record).remove(*record);
  sorted_.add(-1);
  return record;
}

void TaskQueue::remove(TaskRecord& record) {
  if (record.segment() != nullptr) {
    fifo_.remove(record);
  } else if (byPriority_ && levelsOf(record).remove(record)) {
    sorted_.add(-1);
  } else {
    return;
  }
  countTraits(record, -1);
}

TaskRecord* TaskQueue::findVictimByPriority(std::uint64_t spared) {
  sortInbox();
  TaskRecord* firstUnspared = levels_.findFromHighest([&](TaskRecord&) { return spared-- == 0; });
  if (firstUnspared == nullptr) return nullptr;
  const std::int32_t ceiling = firstUnspared->priority();
  bool pastSpared = false;
  TaskRecord* found = levels_.findFromLowest([&](TaskRecord& record) {
    pastSpared = pastSpared || &record == firstUnspared;
    if (record.priority() > ceiling) return true;
    return (record.priority() < ceiling || pastSpared) &&
           record.move(TaskRecord::Phase::kQueued, TaskRecord::Phase::kClaimed);
  });
  return found != nullptr && found->priority() <= ceiling ? found : nullptr;
}

bool TaskQueue::takeVictim(std::uint64_t spared, Task& victim, ArgumentBuffer& buffer) {
  if (byPriority_) {
    victim.record = findVictimByPriority(spared);
    if (victim.record == nullptr) return false;
    remove(*victim.record);
  } else if (!fifo_.removeOldest(spared, victim, buffer)) {
    return false;
  }
  if (victim.record != nullptr) victim = victim.record->task();
  return true;
}

}  // namespace libpool
