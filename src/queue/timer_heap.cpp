#include "queue/timer_heap.h"

#include <algorithm>
#include <tuple>

namespace libpool {
namespace {

constexpr std::size_t kWays = 8;
constexpr std::size_t kSmallest = 64;

// A heap this small is in the cache and cheap, and needs no extra wake-up for sorting.
constexpr std::size_t kAlwaysSorted = 128;
constexpr std::size_t kLargest = std::min<std::size_t>(Timing::kNowhere, SIZE_MAX / sizeof(TimerHeap::Entry));

}  // namespace

bool TimerHeap::before(const Entry& left, const Entry& right) {
  return left.time != right.time ? left.time < right.time : left.task->timing().order < right.task->timing().order;
}

bool TimerHeap::resize(std::size_t capacity) {
  // The C library moves a large array by its page tables.
  void* entries = capacity > kLargest ? nullptr : os::reallocate(entries_.get(), capacity * sizeof(Entry));
  if (entries == nullptr) return false;
  std::ignore = entries_.release();
  entries_.reset(static_cast<Entry*>(entries));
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
  for (std::size_t child = index * kWays + 1; index >= start && child < sorted_; child = index * kWays + 1) {
    const Entry* least = std::min_element(&entries_[child], entries_.get() + std::min(child + kWays, sorted_), before);
    if (!before(*least, entry)) break;
    put(index, *least);
    index = static_cast<std::size_t>(least - entries_.get());
  }
  put(index, entry);
}

void TimerHeap::insert(os::Nanos time, Task& task, os::Nanos now) {
  if (size_ >= kAlwaysSorted && time - now > 2 * kSortingLead) {
    earliestUnsorted_ = std::min({earliestUnsorted_, time, os::kForever - 1});
    return put(size_++, {time, &task});
  }
  if (sorted_ < size_) put(size_, entries_[sorted_]);
  ++size_;
  settle(sorted_++, {time, &task});
}

void TimerHeap::sortSome(std::size_t most) {
  for (; most > 0 && sorted_ < size_; --most) {
    const Entry entry = entries_[sorted_];
    settle(sorted_++, entry);
  }
  if (sorted_ == size_) earliestUnsorted_ = os::kForever;
}

void TimerHeap::remove(Task& task) {
  std::size_t hole = std::exchange(task.timing().*position_, Timing::kNowhere);
  if (hole == Timing::kNowhere) return;
  if (hole < sorted_) {
    if (hole != --sorted_) settle(hole, entries_[sorted_]);
    hole = sorted_;
  }
  if (hole != --size_) put(hole, entries_[size_]);
  if (sorted_ == size_) earliestUnsorted_ = os::kForever;
  // If there is no memory for the smaller array, the larger one serves.
  if (capacity_ > kSmallest && size_ + promised_ < capacity_ / 4) resize(capacity_ / 2);
}

Task& TimerHeap::pop() {
  if (earliest() == earliestUnsorted_) sortAll();
  Task& task = *entries_[0].task;
  remove(task);
  return task;
}

}  // namespace libpool
