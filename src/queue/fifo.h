// A first-in-first-out queue of tasks, stored inline in linked segments that are used again.
//
// It has two ends and no lock of its own: the caller holds the submit lock for the tail, the take lock for the head,
// and both to remove from the middle. The ends share no cache line.
//
// - An entry publishes itself: its first word turns from zero to non-zero, and the word behind it is zero by then.
// - Every segment ends in a jump to the next, except the tail's.
// - A removed entry stays as a tombstone. A segment that is half tombstones is compacted, and merged with a neighbour
//   if the two fit in one. So memory follows the live entries, and no call works on more than three segments.
// - The queue always owns at least two segments, so once it has drained a push needs no memory.
#pragma once

#include "absl/functional/function_ref.h"
#include "os/blocks.h"
#include "os/counter.h"
#include "os/inlining.h"
#include "task/task_record.h"

namespace libpool {

struct Slot {
  os::Atomic<std::uintptr_t> first;  // a run function, or one of Fifo's markers
  void* second;
};

// The slots lie behind it in the same block.
struct alignas(alignof(std::max_align_t)) Segment {
  Slot* begin() { return reinterpret_cast<Slot*>(this + 1); }
  Slot* end() { return begin() + (bytes - sizeof(Segment)) / sizeof(Slot); }

  const std::size_t bytes;
  Segment* previous = nullptr;  // meaningless in the head's segment
  Segment* next = nullptr;      // published by the jump
  Slot* jump = nullptr;
  std::ptrdiff_t tombstones = 0;  // guarded by the take lock
};

class Fifo {
 public:
  Fifo() = default;
  Fifo(const Fifo&) = delete;
  Fifo& operator=(const Fifo&) = delete;
  ~Fifo();

  // False on exhaustion.
  [[nodiscard]] bool initialize();

  // Under either lock. The other end's count may be stale.
  [[nodiscard]] std::uint64_t size() const { return pushed_.read() - left_.read(); }

  // ---- The tail ----

  [[nodiscard]] std::uint64_t everPushed() const { return pushed_.read(); }

  // Makes room for one push. False on exhaustion.
  [[nodiscard]] bool reserve() { return ABSL_PREDICT_TRUE(tail_ <= tailLimit_) || grow(); }

  void push(const Task& task) {
    if (tailLimit_ - tail_ > kPrefetchSlots) os::prefetchForWrite(tail_ + kPrefetchSlots);
    pushed_.add(1);  // first, so that size() never sees the entry leave before it came
    tail_ = write({tailSegment_, tail_}, task, true);
  }

  // ---- The head ----

  // May be true with only tombstones left.
  [[nodiscard]] bool mayHaveNext() const { return head_->first.load(std::memory_order_relaxed) != kEmpty; }

  // For a record, sets only task.task.
  bool take(Task& task) {
    for (;;) {
      // Acquire: the entry's other words, and what the submitter wrote before.
      const std::uintptr_t first = head_->first.load(std::memory_order_acquire);
      if (ABSL_PREDICT_FALSE(first < kRecord)) {
        if (first == kEmpty) return false;
        skip(first);
        continue;
      }
      head_ = read(head_, first, task);
      if (task.record != nullptr) {
        prefetchRecords();
        task.record->leaveSegment();
      }
      left_.add(1);
      return true;
    }
  }

  // ---- Both ----

  void remove(TaskRecord& record) { bury({record.segment(), record.segment()->begin() + record.slotIndex()}, 1); }

  // Moves the start of removeOldest's search past a bounded number of records that ignore the capacity. True once it
  // has passed all that lead the queue.
  [[nodiscard]] bool prepareRemoveOldest();

  // Of the entries that count against the capacity, removes the oldest behind the first `spared`, and claims its
  // record.
  bool removeOldest(std::uint64_t spared, Task& task);

 private:
  struct Position {
    Segment* segment = nullptr;
    Slot* slot = nullptr;
  };

  // No function lives at these addresses.
  static constexpr std::uintptr_t kEmpty = 0;
  static constexpr std::uintptr_t kJump = 1;
  static constexpr std::uintptr_t kTombstone = 2;
  static constexpr std::uintptr_t kRecord = 3;    // second: the TaskRecord
  static constexpr std::uintptr_t kWideRun = 4;   // second: the argument; the next slot: the function and destroy_arg
  static constexpr std::uintptr_t kWideCall = 5;  // the same
  static constexpr std::ptrdiff_t kLongestEntry = 2;
  static constexpr std::ptrdiff_t kPrefetchSlots = 64;
  static constexpr std::ptrdiff_t kPrefetchRecords = 12;

  static void fill(Slot* slot, std::uintptr_t first, void* second) { new (slot) Slot{{first}, second}; }

  // Returns the slot behind the entry, which it empties if the entry is the last.
  static Slot* write(Position at, const Task& task, bool last) {
    Slot* slot = at.slot;
    Slot* next = slot + 1;
    const Callable& callable = task.callable;
    auto first = reinterpret_cast<std::uintptr_t>(callable.run);
    slot->second = callable.argument;
    if (task.record != nullptr) {
      first = kRecord;
      slot->second = task.record;
      task.record->enterSegment(*at.segment, static_cast<std::uint32_t>(slot - at.segment->begin()));
    } else if (callable.run == nullptr || callable.destroyArgument != nullptr) {
      fill(next++, callable.run != nullptr ? first : reinterpret_cast<std::uintptr_t>(callable.call),
           reinterpret_cast<void*>(callable.destroyArgument));
      first = callable.run != nullptr ? kWideRun : kWideCall;
    }
    if (last) fill(next, kEmpty, nullptr);
    slot->first.store(first, std::memory_order_release);
    return next;
  }

  // Returns the slot behind the entry.
  static Slot* read(Slot* slot, std::uintptr_t first, Task& task) {
    // NOLINTBEGIN(performance-no-int-to-ptr): a word holds a marker or a function
    if (ABSL_PREDICT_TRUE(first > kWideCall)) {
      task = {.callable = {.run = reinterpret_cast<libpool_run_fn>(first), .argument = slot->second}};
      return slot + 1;
    }
    if (first == kRecord) {
      task.record = static_cast<TaskRecord*>(slot->second);
      return slot + 1;
    }
    const std::uintptr_t function = slot[1].first.load(std::memory_order_relaxed);
    task = {.callable = {.run = first == kWideRun ? reinterpret_cast<libpool_run_fn>(function) : nullptr,
                         .call = first == kWideCall ? reinterpret_cast<libpool_call_fn>(function) : nullptr,
                         .argument = slot->second,
                         .destroyArgument = reinterpret_cast<libpool_destroy_fn>(slot[1].second)}};
    return slot + 2;
    // NOLINTEND(performance-no-int-to-ptr)
  }

  // The next records were written on another CPU, or long ago.
  void prefetchRecords() {
    prefetchedUpTo_ = std::max(prefetchedUpTo_, head_);
    for (; prefetchedUpTo_ - head_ < kPrefetchRecords; ++prefetchedUpTo_) {
      if (prefetchedUpTo_->first.load(std::memory_order_acquire) != kRecord) return;
      static_cast<TaskRecord*>(prefetchedUpTo_->second)->prefetch();
    }
  }

  void moveHead(Segment* segment);
  void moveTail(Position position);
  LIBPOOL_SLOW_PATH bool grow();
  LIBPOOL_SLOW_PATH void skip(std::uintptr_t marker);
  Segment* obtainSegment();
  void recycle(Segment* segment);

  // Moves `position` to the first live entry at or behind it; returns that entry's first word, or kEmpty.
  static std::uintptr_t seek(Position& position);
  Position searchStart();

  // The slots of a segment that hold entries or tombstones.
  Slot* usedBegin(Segment& segment) { return &segment == headSegment_ ? head_ : segment.begin(); }
  Slot* usedEnd(Segment& segment) { return &segment == tailSegment_ ? tail_ : segment.jump; }
  bool fitsAt(Position position, Segment& segment);

  void bury(Position position, std::ptrdiff_t slots);
  void compact(Segment& segment);
  Position moveLiveEntries(Segment& from, Position to);

  // Guarded by the take lock. First and unaligned, so that they share that lock's cache line.
  Slot* head_ = nullptr;
  os::Counter left_;
  Slot* prefetchedUpTo_ = nullptr;  // in the head's segment
  Segment* headSegment_ = nullptr;
  Position passedUpTo_;  // no entry before it counts against the capacity; void once the head has passed it

  os::Padding behindHead_;
  os::BlockStock blocks_;
  os::Padding beforeTail_;

  // Guarded by the submit lock.
  Slot* tail_ = nullptr;
  Slot* tailLimit_ = nullptr;  // the last slot where an entry may start: the longest, and then the jump, still fit
  Segment* tailSegment_ = nullptr;
  os::Counter pushed_;
  os::Padding behindTail_;
};

}  // namespace libpool
