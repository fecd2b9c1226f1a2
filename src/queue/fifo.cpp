#include "queue/fifo.h"

#include <algorithm>

namespace libpool {
namespace {

// Fewer than this are not worth a compaction.
constexpr std::uint64_t kFewTombstones = 64;

}  // namespace

struct alignas(alignof(std::max_align_t)) Fifo::Segment {
  Slot* begin() { return reinterpret_cast<Slot*>(this + 1); }

  // The last slot where an entry may start: a wide one, and then the jump, still fit.
  Slot* limit() { return begin() + (bytes - sizeof(Segment)) / sizeof(Slot) - 3; }

  Segment* next = nullptr;  // published by the jump
  std::size_t bytes = 0;
};

bool Fifo::initialize() {
  Segment* first = obtainSegment();
  if (first == nullptr) return false;
  moveHead(first);
  moveTail(headSegment_, head_);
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

void Fifo::moveTail(Segment* segment, Slot* slot) {
  segment->next = nullptr;
  tailSegment_ = segment;
  tailLimit_ = segment->limit();
  tail_ = slot;
  fill(slot, kEmpty, nullptr);
}

Fifo::Segment* Fifo::obtainSegment() {
  const os::Block block = blocks_.obtain();
  return block.memory == nullptr ? nullptr : new (block.memory) Segment{.bytes = block.bytes};
}

void Fifo::recycle(Segment* segment) { blocks_.recycle({segment, segment->bytes}); }

bool Fifo::grow() {
  Segment* segment = obtainSegment();
  if (segment == nullptr) return false;
  for (std::ptrdiff_t slot = 0; slot < kPrefetchSlots; slot += 4) os::prefetchForWrite(segment->begin() + slot);
  Slot* jump = tail_;
  tailSegment_->next = segment;
  moveTail(segment, segment->begin());
  // Release: the link, and the new segment's empty first slot.
  jump->first.store(kJump, std::memory_order_release);
  return true;
}

void Fifo::skip(std::uintptr_t marker) {
  if (marker == kTombstone) {
    --tombstones_;
    ++head_;
    return;
  }
  if (refusedUpTo_.segment == headSegment_) refusedUpTo_ = {};
  Segment* passed = headSegment_;
  moveHead(passed->next);
  recycle(passed);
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

void Fifo::bury(Slot* slot, std::ptrdiff_t slots) {
  std::for_each(slot, slot + slots, [](Slot& dead) { fill(&dead, kTombstone, nullptr); });
  tombstones_ += static_cast<std::uint64_t>(slots);
  left_.add(1);
  if (tombstones_ > std::max(size(), kFewTombstones)) compact();
}

void Fifo::compact() {
  // `to` never passes `from`: both leave a segment by the same rule.
  Position from{headSegment_, head_};
  moveHead(headSegment_);
  Position to{headSegment_, head_};
  Job job;
  for (std::uintptr_t first = seek(from); first != kEmpty; first = seek(from)) {
    from.slot = read(from.slot, first, job);
    if (to.slot > to.segment->limit()) {
      fill(to.slot, kJump, nullptr);
      to = {to.segment->next, to.segment->next->begin()};
    }
    to.slot = write(to.slot, job, false);
  }
  for (Segment* unused = to.segment->next; unused != nullptr;) recycle(std::exchange(unused, unused->next));
  moveTail(to.segment, to.slot);
  tombstones_ = 0;
  refusedUpTo_ = {};
}

bool Fifo::removeOldest(std::uint64_t spared, absl::FunctionRef<bool(Task&)> claim, Job& job) {
  // With nothing to spare, all that a search passes is passed for good, and the next need not look at it again.
  const bool resumes = spared == 0;
  const bool aheadOfHead =
      refusedUpTo_.segment != nullptr && (refusedUpTo_.segment != headSegment_ || refusedUpTo_.slot > head_);
  Position position = resumes && aheadOfHead ? refusedUpTo_ : Position{headSegment_, head_};
  for (std::uintptr_t first = seek(position); first != kEmpty; first = seek(position)) {
    Slot* slot = std::exchange(position.slot, read(position.slot, first, job));
    if (resumes) refusedUpTo_ = position;
    if (spared > 0) {
      --spared;
    } else if (job.task == nullptr || claim(*job.task)) {
      bury(slot, position.slot - slot);
      return true;
    }
  }
  return false;
}

}  // namespace libpool
