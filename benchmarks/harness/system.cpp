#include "harness/system.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "harness/harness.h"

namespace bench {
namespace {

int64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace

int64_t now() { return read_clock(CLOCK_MONOTONIC); }

void sleep_for(int64_t duration) { std::this_thread::sleep_for(std::chrono::nanoseconds(duration)); }

int64_t process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

int64_t resident_bytes() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream statm("/proc/self/statm");
  statm >> mapped_pages >> resident_pages;
  require(statm.good(), "cannot read /proc/self/statm");
  return resident_pages * sysconf(_SC_PAGESIZE);
}

int64_t allocation_count() {
  static const auto count = reinterpret_cast<int64_t (*)()>(dlsym(RTLD_DEFAULT, "bench_allocation_count"));
  require(count != nullptr, "this workload needs count_allocations.so in LD_PRELOAD");
  return count();
}

Activity other_threads_activity() {
  Activity total;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (thread.path().filename() == std::to_string(gettid())) {
      continue;
    }
    Activity own;
    int64_t time_in_run_queue = 0;
    std::ifstream schedstat(thread.path() / "schedstat");
    schedstat >> own.cpu_time >> time_in_run_queue >> own.wake_ups;
    require(own.wake_ups > 0, "this kernel keeps no /proc/self/task/*/schedstat");
    total.cpu_time += own.cpu_time;
    total.wake_ups += own.wake_ups;
  }
  return total;
}

int64_t run_together(int64_t count, const std::function<void(int64_t)>& body) {
  Countdown ready(count);
  std::vector<int64_t> starts(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int64_t index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      ready.arrive();
      ready.wait();
      starts[index] = now();
      body(index);
    });
  }
  threads.clear();
  return *std::min_element(starts.begin(), starts.end());
}

void report_percentiles(std::span<int64_t> samples) {
  std::sort(samples.begin(), samples.end());
  report("p50_us", per(samples[samples.size() / 2], kMicrosecond));
  report("p99_us", per(samples[samples.size() * 99 / 100], kMicrosecond));
}

void Countdown::wait() {
  for (int32_t seen = remaining_.load(); seen > 0; seen = remaining_.load()) {
    syscall(SYS_futex, &remaining_, FUTEX_WAIT_PRIVATE, seen, nullptr);
  }
}

void Countdown::wake_all(void* word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX); }

}  // namespace bench
