#include "timers/timer_heap.h"

#include <algorithm>
#include <cassert>

namespace libpool {
namespace {

constexpr std::size_t kWays = 8;
constexpr std::size_t kSortedPerStep = 64;

// A heap this small is in the cache and cheap, and needs no extra wake-up for sorting.
constexpr std::size_t kAlwaysSorted = 128;

}  // namespace

bool TimerHeap::before(const Entry& left, const Entry& right) {
  if (left.time != right.time) return left.time < right.time;
  return static_cast<std::int32_t>(left.record->timing().order - right.record->timing().order) < 0;
}

bool TimerHeap::reserve() {
  const std::size_t needed = size_ + promised_ + 1;
  return needed < Timing::kNowhere && (needed <= entries_.capacity() || entries_.grow());
}

void TimerHeap::put(std::size_t index, const Entry& entry) {
  entries_[index] = entry;
  positionOf(*entry.record) = static_cast<std::uint32_t>(index);
}

void TimerHeap::settle(std::size_t index, Entry entry) {
  const std::size_t start = index;
  while (index > 0 && before(entry, entries_[(index - 1) / kWays])) {
    put(index, entries_[(index - 1) / kWays]);
    index = (index - 1) / kWays;
  }
  for (std::size_t child = index * kWays + 1; index >= start && child < sorted_; child = index * kWays + 1) {
    std::size_t least = child;
    for (std::size_t sibling = child + 1; sibling < std::min(child + kWays, sorted_); ++sibling) {
      if (before(entries_[sibling], entries_[least])) least = sibling;
    }
    if (!before(entries_[least], entry)) break;
    put(index, entries_[least]);
    index = least;
  }
  put(index, entry);
}

void TimerHeap::insert(os::Nanos time, TaskRecord& record, os::Nanos now) {
  if (size_ >= kAlwaysSorted && time - now > 2 * kSortingLead) {
    earliestUnsorted_ = std::min({earliestUnsorted_, time, os::kForever - 1});
    return put(size_++, {time, &record});
  }
  if (sorted_ < size_) put(size_, entries_[sorted_]);
  ++size_;
  settle(sorted_++, {time, &record});
}

void TimerHeap::sortSome() {
  for (std::size_t most = kSortedPerStep; most > 0 && sorted_ < size_; --most) {
    const Entry entry = entries_[sorted_];
    settle(sorted_++, entry);
  }
  if (sorted_ == size_) earliestUnsorted_ = os::kForever;
}

void TimerHeap::move(TaskRecord& record, os::Nanos time, os::Nanos now) {
  assert(positionOf(record) != Timing::kNowhere);
  takeOut(record);
  insert(time, record, now);
}

void TimerHeap::remove(TaskRecord& record) {
  if (positionOf(record) == Timing::kNowhere) return;
  takeOut(record);
  entries_.shrinkToward(size_ + promised_);
}

void TimerHeap::takeOut(TaskRecord& record) {
  std::size_t hole = std::exchange(positionOf(record), Timing::kNowhere);

  if (hole < sorted_) {
    if (hole != --sorted_) settle(hole, entries_[sorted_]);
    hole = sorted_;
  }
  if (hole != --size_) put(hole, entries_[size_]);
  if (sorted_ == size_) earliestUnsorted_ = os::kForever;
}

TaskRecord& TimerHeap::popAny() {
  TaskRecord& record = *entries_[size_ - 1].record;
  remove(record);
  return record;
}

TaskRecord& TimerHeap::pop() {
  TaskRecord& record = *entries_[0].record;
  remove(record);
  return record;
}

}  // namespace libpool
