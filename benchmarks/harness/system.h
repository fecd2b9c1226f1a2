// Clocks, threads and the process's own accounts. Times are nanoseconds.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

namespace bench {

constexpr int64_t kMicrosecond = 1000;
constexpr int64_t kMillisecond = 1000 * kMicrosecond;
constexpr int64_t kSecond = 1000 * kMillisecond;

int64_t now();
void sleep_for(int64_t duration);
int64_t process_cpu_time();
int64_t resident_bytes();
int64_t allocation_count();  // needs count_allocations.so in LD_PRELOAD

struct Activity {
  int64_t cpu_time = 0;
  int64_t wake_ups = 0;
};
Activity other_threads_activity();

// Calls body(0) to body(count - 1), each on a new thread and all at once. Returns when they began, once all end.
int64_t run_together(int64_t count, const std::function<void(int64_t)>& body);

// Reports the samples' p50_us and p99_us, and leaves them sorted.
void report_percentiles(std::span<int64_t> samples);

// A latch that sleeps at once. std::latch spins first, which takes a CPU from the pool that is being timed.
class Countdown {
 public:
  explicit Countdown(int64_t count) : remaining_(static_cast<int32_t>(count)) {}

  void arrive() {
    if (remaining_.fetch_sub(1) == 1) {
      wake_all(&remaining_);
    }
  }
  void wait();

 private:
  static void wake_all(void* word);  // needs only the address: a waiter may have destroyed the latch by now

  std::atomic<int32_t> remaining_;
};

}  // namespace bench
