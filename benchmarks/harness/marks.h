// Proof that tasks ran. Each task leaves a mark on its own thread's cache line, so no shared counter is timed.
#pragma once

#include <atomic>
#include <cstdint>

namespace bench {

struct alignas(128) Tally {
  std::atomic<int64_t> marks{0};  // written by its thread alone
  uint64_t sink = 0;              // keeps a task's arithmetic from being optimised away
  Tally* next = nullptr;          // fixed once the tally is published
};

Tally* new_tally();

inline Tally& this_thread_tally() {
  static thread_local constinit Tally* tally = nullptr;
  if (tally == nullptr) [[unlikely]] {
    tally = new_tally();
  }
  return *tally;
}

// Release: what the task wrote is visible to the thread that has counted its mark.
inline void mark(int64_t count = 1) {
  std::atomic<int64_t>& marks = this_thread_tally().marks;
  marks.store(marks.load(std::memory_order_relaxed) + count, std::memory_order_release);
}

// For the main thread. Both fail the run unless exactly `count` marks were left since the last call of either.
void require_marks(int64_t count);  // they must be there already
void await_marks(int64_t count);    // sleeps until they are

}  // namespace bench
