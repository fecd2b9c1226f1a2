#include "queue/timer_heap.h"

#include <algorithm>

namespace libpool {
namespace {

constexpr std::size_t kWays = 8;
constexpr std::size_t kSmallest = 64;
constexpr std::size_t kLargest = std::min<std::size_t>(Timing::kNowhere, SIZE_MAX / sizeof(TimerHeap::Entry));

}  // namespace

bool TimerHeap::before(const Entry& left, const Entry& right) {
  return left.time != right.time ? left.time < right.time : left.task->timing().order < right.task->timing().order;
}

bool TimerHeap::resize(std::size_t capacity) {
  auto* entries = capacity > kLargest ? nullptr : static_cast<Entry*>(os::allocate(capacity * sizeof(Entry)));
  if (entries == nullptr) return false;
  std::copy_n(entries_.get(), size_, entries);
  entries_.reset(entries);
  capacity_ = capacity;
  return true;
}

bool TimerHeap::reserve() { return size_ + promised_ < capacity_ || resize(std::max(kSmallest, 2 * capacity_)); }

void TimerHeap::put(std::size_t index, const Entry& entry) {
  entries_[index] = entry;
  entry.task->timing().*position_ = static_cast<std::uint32_t>(index);
}

void TimerHeap::settle(std::size_t index, Entry entry) {
  const std::size_t start = index;
  while (index > 0 && before(entry, entries_[(index - 1) / kWays])) {
    put(index, entries_[(index - 1) / kWays]);
    index = (index - 1) / kWays;
  }
  for (std::size_t child = index * kWays + 1; index >= start && child < size_; child = index * kWays + 1) {
    const Entry* least = std::min_element(&entries_[child], entries_.get() + std::min(child + kWays, size_), before);
    if (!before(*least, entry)) break;
    put(index, *least);
    index = static_cast<std::size_t>(least - entries_.get());
  }
  put(index, entry);
}

void TimerHeap::insert(os::Nanos time, Task& task) { settle(size_++, {time, &task}); }

void TimerHeap::remove(Task& task) {
  const std::uint32_t index = std::exchange(task.timing().*position_, Timing::kNowhere);
  if (index == Timing::kNowhere) return;
  // Starts the cache misses together.
  __builtin_prefetch(&entries_[index]);
  __builtin_prefetch(&entries_[index / kWays]);
  __builtin_prefetch(&entries_[std::min(index * kWays + 1, size_ - 1)]);
  if (index != --size_) settle(index, entries_[size_]);
  // If there is no memory for the smaller array, the larger one serves.
  if (capacity_ > kSmallest && size_ + promised_ < capacity_ / 8) resize(std::max(kSmallest, capacity_ / 4));
}

Task& TimerHeap::pop() {
  Task& task = *entries_[0].task;
  remove(task);
  return task;
}

}  // namespace libpool
