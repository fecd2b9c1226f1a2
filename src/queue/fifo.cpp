#include "queue/fifo.h"

#include <algorithm>
#include <cassert>

namespace libpool {
namespace {

// Fewer than this are not worth a compaction.
constexpr std::ptrdiff_t kFewTombstones = 64;

constexpr int kPassedPerStep = 256;

bool countsAgainstCapacity(const Task& task) { return !hasTrait(task, TaskRecord::kIgnoresCapacity); }

}  // namespace

bool Fifo::initialize() {
  Segment* first = obtainSegment();
  if (first == nullptr) return false;
  moveHead(first);
  moveTail({headSegment_, head_});
  Segment* spare = obtainSegment();
  if (spare != nullptr) recycle(spare);
  return spare != nullptr;
}

Fifo::~Fifo() {
  while (headSegment_ != nullptr) recycle(std::exchange(headSegment_, headSegment_->next));
}

void Fifo::moveHead(Segment* segment) {
  headSegment_ = segment;
  prefetchedUpTo_ = head_ = segment->begin();
}

void Fifo::moveTail(Position position) {
  tailSegment_ = position.segment;
  tailLimit_ = position.segment->end() - kLongestEntry - 1;
  tail_ = position.slot;
  fill(tail_, kEmpty, nullptr);
}

Segment* Fifo::obtainSegment() {
  const os::Block block = blocks_.obtain();
  return block.memory == nullptr ? nullptr : new (block.memory) Segment{.bytes = block.bytes};
}

void Fifo::recycle(Segment* segment) { blocks_.recycle({segment, segment->bytes}); }

bool Fifo::grow() {
  Segment* segment = obtainSegment();
  if (segment == nullptr) return false;
  for (std::ptrdiff_t slot = 0; slot < kPrefetchSlots; slot += 4) os::prefetchForWrite(segment->begin() + slot);
  Slot* jump = tailSegment_->jump = tail_;
  tailSegment_->next = segment;
  segment->previous = tailSegment_;
  moveTail({segment, segment->begin()});
  // Release: the link, and the new segment's empty first slot.
  jump->first.store(kJump, std::memory_order_release);
  return true;
}

void Fifo::skip(std::uintptr_t marker) {
  if (marker == kTombstone) {
    --headSegment_->tombstones;
    ++head_;
    return;
  }
  if (passedUpTo_.segment == headSegment_) passedUpTo_ = {};
  Segment* passed = headSegment_;
  moveHead(passed->next);
  recycle(passed);
}

void Fifo::bury(Position position, std::ptrdiff_t slots) {
  Segment& segment = *position.segment;
  std::for_each(position.slot, position.slot + slots, [](Slot& dead) { fill(&dead, kTombstone, nullptr); });
  assert(position.slot >= usedBegin(segment) && position.slot < usedEnd(segment));
  segment.tombstones += slots;
  left_.add(1);
  if (segment.tombstones > std::max((usedEnd(segment) - usedBegin(segment)) / 2, kFewTombstones)) compact(segment);
}

// Whether the live entries of `segment`, and a jump, fit from `position` on.
bool Fifo::fitsAt(Position position, Segment& segment) {
  return usedEnd(segment) - usedBegin(segment) - segment.tombstones < position.segment->end() - position.slot;
}

void Fifo::compact(Segment& segment) {
  Position to{&segment, segment.begin()};
  if (&segment != headSegment_ && fitsAt({segment.previous, segment.previous->jump}, segment)) {
    to = {segment.previous, segment.previous->jump};
  }
  to = moveLiveEntries(segment, to);
  assert(to.slot < to.segment->end());
  if (Segment* next = to.segment->next; next != nullptr && fitsAt(to, *next)) to = moveLiveEntries(*next, to);
  if (to.segment->next == nullptr) return moveTail(to);
  fill(to.segment->jump = to.slot, kJump, nullptr);
}

// `to` is the start of `from` itself, or the end of the segment before it, which then takes its place.
Fifo::Position Fifo::moveLiveEntries(Segment& from, Position to) {
  if (passedUpTo_.segment == &from) passedUpTo_ = to;
  Slot* slot = usedBegin(from);
  if (&from == headSegment_) moveHead(&from);
  for (const Slot* end = usedEnd(from); slot != end;) {
    const std::uintptr_t first = slot->first.load(std::memory_order_relaxed);
    Task task;
    slot = first == kTombstone ? slot + 1 : read(slot, first, task);
    if (first != kTombstone) to.slot = write(to, task, false);
  }
  from.tombstones = 0;
  if (&from == to.segment) return to;
  to.segment->next = from.next;
  if (from.next != nullptr) from.next->previous = to.segment;
  recycle(&from);
  return to;
}

std::uintptr_t Fifo::seek(Position& position) {
  for (;;) {
    const std::uintptr_t first = position.slot->first.load(std::memory_order_relaxed);
    if (first == kTombstone) {
      ++position.slot;
    } else if (first == kJump) {
      position = {position.segment->next, position.segment->next->begin()};
    } else {
      return first;
    }
  }
}

Fifo::Position Fifo::searchStart() {
  const bool aheadOfHead =
      passedUpTo_.segment != nullptr && (passedUpTo_.segment != headSegment_ || passedUpTo_.slot > head_);
  return aheadOfHead ? passedUpTo_ : Position{headSegment_, head_};
}

bool Fifo::prepareRemoveOldest() {
  passedUpTo_ = searchStart();
  for (int passed = 0; passed < kPassedPerStep; ++passed, ++passedUpTo_.slot) {
    if (seek(passedUpTo_) != kRecord) return true;
    if (countsAgainstCapacity({.record = static_cast<TaskRecord*>(passedUpTo_.slot->second)})) return true;
  }
  return false;
}

bool Fifo::removeOldest(std::uint64_t spared, Task& task) {
  Position position = searchStart();
  for (std::uintptr_t first = seek(position); first != kEmpty; first = seek(position)) {
    const Position entry = position;
    position.slot = read(entry.slot, first, task);
    if (!countsAgainstCapacity(task)) continue;
    if (spared > 0) {
      --spared;
    } else if (task.record == nullptr || task.record->move(TaskRecord::Phase::kQueued, TaskRecord::Phase::kClaimed)) {
      bury(entry, position.slot - entry.slot);
      return true;
    }
  }
  return false;
}

}  // namespace libpool
