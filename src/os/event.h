// Waiting for another thread: Event for a condition that is checked again, Latch for one that happens once.
#pragma once

#include <climits>
#include <utility>

#include "os/deadline.h"
#include "os/lock.h"

namespace libpool::os {

// The system call that ends a notification, made when this object dies. Declare it before a lock guard to make the
// call after the unlock. It holds only an address, so the woken side may free the word first.
class Wake {
 public:
  Wake() = default;
  Wake(const FutexWord* word, int count) : word_(word), count_(count) {}
  Wake(Wake&& other) noexcept : word_(std::exchange(other.word_, nullptr)), count_(other.count_) {}
  // Fires the wake that it replaces. An empty `other` replaces nothing.
  Wake& operator=(Wake&& other) noexcept {
    if (other.word_ == nullptr) return *this;
    std::swap(word_, other.word_);
    std::swap(count_, other.count_);
    return *this;
  }
  ~Wake() { fire(); }

  void fire() {
    if (ABSL_PREDICT_FALSE(word_ != nullptr)) futexWake(std::exchange(word_, nullptr), count_);
  }

  static Wake all(const FutexWord& word) { return {&word, INT_MAX}; }

 private:
  const FutexWord* word_ = nullptr;
  int count_ = 0;
};

// The word counts notifications above one bit that says whether a thread may be asleep.
// The waiter takes a ticket, checks its condition and waits; the notifier changes the condition and notifies. A
// notification after the ticket ends the wait, and one before it makes the change visible to the check.
class Event {
 public:
  enum class Spin : bool { kNo, kYes };

  [[nodiscard]] std::uint32_t ticket() const { return word_.load(std::memory_order_acquire) | kSleepers; }

  // May return early.
  void wait(std::uint32_t taken, Nanos deadline, Spin spin = Spin::kNo) {
    if (spin == Spin::kYes && spinBriefly([&] { return ticket() != taken; })) return;
    word_.fetch_or(kSleepers, std::memory_order_relaxed);
    futexWait(word_, taken, deadline);
  }

  // For a condition that changes only under `lock`.
  void wait(Lock& lock, Nanos deadline, Spin spin = Spin::kNo) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock) {
    const std::uint32_t taken = ticket();
    lock.unlock();
    wait(taken, deadline, spin);
    lock.lock();
  }

  Wake notifyAll() {
    std::uint32_t old = word_.load(std::memory_order_relaxed);
    while (!word_.compare_exchange_weak(old, (old | kSleepers) + 1, std::memory_order_release,
                                        std::memory_order_relaxed)) {
    }
    return (old & kSleepers) != 0 ? Wake::all(word_) : Wake();
  }

  // Leaves the sleepers' bit set, since others may still sleep.
  Wake notifyOne() {
    return (word_.fetch_add(2, std::memory_order_release) & kSleepers) != 0 ? Wake(&word_, 1) : Wake();
  }

 private:
  static constexpr std::uint32_t kSleepers = 1;

  FutexWord word_{0};
};

// Closed -> open, for one waiter, who sees all that the opener wrote before.
class Latch {
 public:
  Wake open() { return word_.exchange(kOpen, std::memory_order_release) == kAwaited ? Wake(&word_, 1) : Wake(); }

  // Only the waiter may close it, while nobody can open it.
  void close() { word_.store(kClosed, std::memory_order_relaxed); }

  [[nodiscard]] bool isOpen() const { return word_.load(std::memory_order_relaxed) == kOpen; }

  // False if the deadline came first.
  bool wait(Nanos deadline) {
    for (;;) {
      std::uint32_t seen = kClosed;
      word_.compare_exchange_strong(seen, kAwaited, std::memory_order_acquire, std::memory_order_acquire);
      if (seen == kOpen) return true;
      if (hasPassed(deadline)) return false;
      futexWait(word_, kAwaited, deadline);
    }
  }

 private:
  static constexpr std::uint32_t kClosed = 0;
  static constexpr std::uint32_t kAwaited = 1;  // closed, and the waiter may be asleep
  static constexpr std::uint32_t kOpen = 2;

  FutexWord word_{kClosed};
};

inline void sleepUntil(Nanos deadline) { Latch().wait(deadline); }

}  // namespace libpool::os
