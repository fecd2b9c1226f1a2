// Records ordered by a time, and by submit order at equal times. Not thread-safe.
//
// An eight-way heap in one array, with the times inline so that sifting rarely touches a record. Each record knows its
// position, so removal takes O(log n). Only `reserve` can fail.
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
  [[nodiscard]] const Entry& operator[](std::size_t index) const { return entries_[index]; }
  [[nodiscard]] os::Nanos earliest() const { return empty() ? os::kForever : entries_[0].time; }

  // Makes room for one more insert, beside those that are promised. False on exhaustion.
  [[nodiscard]] bool reserve();

  // Keeps room for inserts that must not fail, such as a periodic task's next.
  void promise(int change) { promised_ += static_cast<std::size_t>(change); }

  void insert(os::Nanos time, Task& task);
  // Harmless if it is not here.
  void remove(Task& task);
  Task& pop();

 private:
  static bool before(const Entry& left, const Entry& right);
  bool resize(std::size_t capacity);
  void put(std::size_t index, const Entry& entry);
  // Puts `entry` where it belongs, starting from the hole at `index`.
  void settle(std::size_t index, Entry entry);

  std::uint32_t Timing::*const position_;
  std::unique_ptr<Entry[], os::Deallocate> entries_;
  std::size_t size_ = 0;
  std::size_t promised_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace libpool
