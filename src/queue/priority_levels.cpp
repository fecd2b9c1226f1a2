#include "queue/priority_levels.h"

namespace libpool {
namespace {

using Side = Task* Ranking::*;

// One-to-one, and scatters the runs and strides that real priorities come in.
std::uint32_t weight(Task& task) {
  auto bits = static_cast<std::uint32_t>(task.priority());
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 16)) * 0x9E3779B1U;
  return bits ^ (bits >> 16);
}

Task** childToward(Task& node, std::int32_t priority) {
  return priority < node.priority() ? &node.ranking().lower : &node.ranking().higher;
}

// Hangs the nodes of `tree` below `root`, on the side where each belongs.
void splitUnder(Task& root, Task* tree) {
  Task** lower = &root.ranking().lower;
  Task** higher = &root.ranking().higher;
  while (tree != nullptr) {
    Task**& side = tree->priority() < root.priority() ? lower : higher;
    *side = tree;
    side = childToward(*tree, root.priority());
    tree = *side;
  }
  *lower = *higher = nullptr;
}

// Every priority in `lower` is below every one in `higher`.
void mergeInto(Task** place, Task* lower, Task* higher) {
  while (lower != nullptr && higher != nullptr) {
    const bool lowerOnTop = weight(*lower) > weight(*higher);
    Task*& top = lowerOnTop ? lower : higher;
    *place = top;
    place = lowerOnTop ? &top->ranking().higher : &top->ranking().lower;
    top = *place;
  }
  *place = lower != nullptr ? lower : higher;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the treap
Task* findInOrder(Task* node, Side before, Side after, absl::FunctionRef<bool(Task&)> matches) {
  for (; node != nullptr; node = node->ranking().*after) {
    if (Task* found = findInOrder(node->ranking().*before, before, after, matches)) return found;
    Task* task = node;
    do {
      if (matches(*task)) return task;
      task = task->ranking().ring.next().owner();
    } while (task != node);
  }
  return nullptr;
}

}  // namespace

Task** PriorityLevels::locate(std::int32_t priority) {
  Task** place = &root_;
  while (*place != nullptr && (*place)->priority() != priority) place = childToward(**place, priority);
  return place;
}

void PriorityLevels::insert(Task& task) {
  // Weights are distinct, so the first node that is not heavier is either this priority's or the one to displace.
  const std::uint32_t taskWeight = weight(task);
  Task** place = &root_;
  while (*place != nullptr && weight(**place) > taskWeight) place = childToward(**place, task.priority());
  if (*place != nullptr && (*place)->priority() == task.priority()) {
    task.ranking().ring.insertBefore((*place)->ranking().ring);
  } else {
    splitUnder(task, std::exchange(*place, &task));
  }
}

bool PriorityLevels::remove(Task& task) {
  Ranking& ranking = task.ranking();
  Task** place = locate(task.priority());
  if (*place != &task && !ranking.ring.linked()) return false;
  if (*place == &task && ranking.ring.linked()) {
    *place = ranking.ring.next().owner();
    (*place)->ranking().lower = ranking.lower;
    (*place)->ranking().higher = ranking.higher;
    os::prefetchForWrite(*place);
    os::prefetchForWrite(&(*place)->ranking().ring.next());
  } else if (*place == &task) {
    mergeInto(place, ranking.lower, ranking.higher);
  }
  ranking.ring.unlink();
  return true;
}

Task* PriorityLevels::first() const {
  Task* node = root_;
  while (node != nullptr && node->ranking().higher != nullptr) node = node->ranking().higher;
  return node;
}

Task* PriorityLevels::findFromHighest(absl::FunctionRef<bool(Task&)> matches) const {
  return findInOrder(root_, &Ranking::higher, &Ranking::lower, matches);
}

Task* PriorityLevels::findFromLowest(absl::FunctionRef<bool(Task&)> matches) const {
  return findInOrder(root_, &Ranking::lower, &Ranking::higher, matches);
}

}  // namespace libpool
