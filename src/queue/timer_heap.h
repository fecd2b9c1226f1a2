// Records ordered by a time, and by submit order at equal times. Not thread-safe.
//
// One array: an eight-way heap, with the times inline so that sifting rarely touches a record, and behind it distant
// timers in no order. Most of those are cancelled long before they are due, and so never pay for sorting; the owner
// sorts the rest in, a few at a time, from sortingStart() on. Each record knows its position, so removal takes
// O(log n) at most. Only `reserve` can fail.
#pragma once

#include "task/task.h"

namespace libpool {

class TimerHeap {
 public:
  struct Entry {
    os::Nanos time;
    Task* task;
  };

  // `position` is the field in which a record keeps its place in this heap.
  explicit TimerHeap(std::uint32_t Timing::*position) : position_(position) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  // In heap order, after sortAll.
  [[nodiscard]] const Entry& operator[](std::size_t index) const { return entries_[index]; }

  // Exact unless it is a distant timer's, which may have been removed since.
  [[nodiscard]] os::Nanos earliest() const {
    return std::min(sorted_ > 0 ? entries_[0].time : os::kForever, earliestUnsorted_);
  }

  [[nodiscard]] os::Nanos sortingStart() const {
    return earliestUnsorted_ == os::kForever ? os::kForever : earliestUnsorted_ - kSortingLead;
  }

  [[nodiscard]] bool unsortedMayBeDue(os::Nanos now) const { return earliestUnsorted_ <= now; }

  // Makes room for one more insert, beside those that are promised. False on exhaustion.
  [[nodiscard]] bool reserve();

  // Keeps room for inserts that must not fail, such as a periodic task's next.
  void promise(int change) { promised_ += static_cast<std::size_t>(change); }

  // `now` may be an earlier reading of the clock.
  void insert(os::Nanos time, Task& task, os::Nanos now);
  // Harmless if it is not here.
  void remove(Task& task);
  // The earliest. Sorts first if it must.
  Task& pop();

  void sortSome(std::size_t most);
  void sortAll() { sortSome(size_); }

 private:
  // Time to sort about ten million.
  static constexpr os::Nanos kSortingLead = LIBPOOL_SECOND;

  static bool before(const Entry& left, const Entry& right);
  bool resize(std::size_t capacity);
  void put(std::size_t index, const Entry& entry);
  // Puts `entry` where it belongs in the heap, starting from the hole at `index`.
  void settle(std::size_t index, Entry entry);

  std::uint32_t Timing::*const position_;
  std::unique_ptr<Entry[], os::Deallocate> entries_;
  std::size_t sorted_ = 0;
  std::size_t size_ = 0;
  std::size_t promised_ = 0;
  std::size_t capacity_ = 0;
  os::Nanos earliestUnsorted_ = os::kForever;
};

}  // namespace libpool
