// Records ordered by priority, and by arrival within one priority. Not thread-safe; never allocates.
//
// The records of one priority form a ring. The oldest of each ring is a node in a treap keyed by priority, whose
// heap order is a hash of that key: so the next in the ring can take a node's place without any rebalancing. Every
// operation takes O(log p) expected time for p distinct priorities.
#pragma once

#include "absl/functional/function_ref.h"
#include "task/task.h"

namespace libpool {

class PriorityLevels {
 public:
  void insert(Task& task);
  // False if it is not here.
  bool remove(Task& task);

  // The oldest record of the highest priority, or null.
  [[nodiscard]] Task* first() const;

  // The first record that matches: from the highest priority down, or from the lowest up; oldest first in each.
  [[nodiscard]] Task* findFromHighest(absl::FunctionRef<bool(Task&)> matches) const;
  [[nodiscard]] Task* findFromLowest(absl::FunctionRef<bool(Task&)> matches) const;

 private:
  // The pointer to that priority's node, or the null one where it would hang.
  Task** locate(std::int32_t priority);

  Task* root_ = nullptr;
};

}  // namespace libpool
