#include "queue/priority_levels.h"

namespace libpool {
namespace {

using Side = TaskRecord* PriorityNode::*;

// One-to-one, and scatters the runs and strides that real priorities come in.
std::uint32_t weight(TaskRecord& record) {
  auto bits = static_cast<std::uint32_t>(record.priority());
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 16)) * 0x9E3779B1U;
  return bits ^ (bits >> 16);
}

TaskRecord** childToward(TaskRecord& node, std::int32_t priority) {
  return priority < node.priority() ? &node.priorityNode().lower : &node.priorityNode().higher;
}

// Hangs the nodes of `tree` below `root`, on the side where each belongs.
void splitUnder(TaskRecord& root, TaskRecord* tree) {
  TaskRecord** lower = &root.priorityNode().lower;
  TaskRecord** higher = &root.priorityNode().higher;
  while (tree != nullptr) {
    TaskRecord**& side = tree->priority() < root.priority() ? lower : higher;
    *side = tree;
    side = childToward(*tree, root.priority());
    tree = *side;
  }
  *lower = *higher = nullptr;
}

// A long ring is out of the cache by the time it is taken. So a record that is not its ring's first uses `lower`, which
// it has no other need for, to point a few records ahead.
void leaveHint(TaskRecord& newest, TaskRecord& first) {
  Link<TaskRecord>* earlier = &newest.priorityNode().ring;
  for (int step = 0; step < 5; ++step) {
    earlier = &earlier->previous();
    if (earlier->owner() == &first) return;
  }
  earlier->owner()->priorityNode().lower = &newest;
}

// The hint may be stale, so it is never dereferenced.
void followHint(TaskRecord& record) {
  const auto* hint = reinterpret_cast<const char*>(record.priorityNode().lower);
  if (hint == nullptr) return;
  for (const std::size_t offset : {std::size_t{0}, sizeof(TaskRecord), sizeof(TaskRecord) + sizeof(PriorityNode) - 1})
    os::prefetchForWrite(hint + offset);
}

// Every priority in `lower` is below every one in `higher`.
void mergeInto(TaskRecord** place, TaskRecord* lower, TaskRecord* higher) {
  while (lower != nullptr && higher != nullptr) {
    const bool lowerOnTop = weight(*lower) > weight(*higher);
    TaskRecord*& top = lowerOnTop ? lower : higher;
    *place = top;
    place = lowerOnTop ? &top->priorityNode().higher : &top->priorityNode().lower;
    top = *place;
  }
  *place = lower != nullptr ? lower : higher;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the treap
TaskRecord* findInOrder(TaskRecord* node, Side before, Side after, absl::FunctionRef<bool(TaskRecord&)> matches) {
  for (; node != nullptr; node = node->priorityNode().*after) {
    if (TaskRecord* found = findInOrder(node->priorityNode().*before, before, after, matches)) return found;
    TaskRecord* record = node;
    do {
      if (matches(*record)) return record;
      record = record->priorityNode().ring.next().owner();
    } while (record != node);
  }
  return nullptr;
}

}  // namespace

TaskRecord** PriorityLevels::locate(std::int32_t priority) {
  TaskRecord** place = &root_;
  while (*place != nullptr && (*place)->priority() != priority) place = childToward(**place, priority);
  return place;
}

void PriorityLevels::insert(TaskRecord& record) {
  // Weights are distinct, so the first node that is not heavier is either this priority's or the one to displace.
  const std::uint32_t taskWeight = weight(record);
  TaskRecord** place = &root_;
  while (*place != nullptr && weight(**place) > taskWeight) place = childToward(**place, record.priority());
  if (*place != nullptr && (*place)->priority() == record.priority()) {
    record.priorityNode().ring.insertBefore((*place)->priorityNode().ring);
    leaveHint(record, **place);
  } else {
    splitUnder(record, std::exchange(*place, &record));
  }
}

bool PriorityLevels::remove(TaskRecord& record) {
  PriorityNode& node = record.priorityNode();
  TaskRecord** place = locate(record.priority());
  if (*place != &record && !node.ring.linked()) return false;
  if (*place == &record && node.ring.linked()) {
    *place = node.ring.next().owner();
    followHint(**place);
    (*place)->priorityNode().lower = node.lower;
    (*place)->priorityNode().higher = node.higher;

  } else if (*place == &record) {
    mergeInto(place, node.lower, node.higher);
  }
  node.ring.unlink();
  return true;
}

TaskRecord* PriorityLevels::first() const {
  TaskRecord* node = root_;
  while (node != nullptr && node->priorityNode().higher != nullptr) node = node->priorityNode().higher;
  return node;
}

TaskRecord* PriorityLevels::findFromHighest(absl::FunctionRef<bool(TaskRecord&)> matches) const {
  return findInOrder(root_, &PriorityNode::higher, &PriorityNode::lower, matches);
}

TaskRecord* PriorityLevels::findFromLowest(absl::FunctionRef<bool(TaskRecord&)> matches) const {
  return findInOrder(root_, &PriorityNode::lower, &PriorityNode::higher, matches);
}

}  // namespace libpool
