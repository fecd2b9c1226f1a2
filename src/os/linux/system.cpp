#include "os/system.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>

#include "os/checkers.h"
#include "os/linux/undisturbed.h"

namespace libpool::os {
namespace {

constexpr Nanos kSecond = 1'000'000'000;

// SYS_futex takes longs even where time_t has grown to 64 bits.
struct KernelTime {
  long seconds;
  long nanoseconds;
};

void relaxCpu() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// No checker understands the locks that guard the library's memory, so none is to look for races in it.
void* exemptFromRaceChecks(void* memory, std::size_t bytes) {
  if (memory != nullptr) checkers::ignoreRaces(memory, bytes);
  return memory;
}

// Stands in for a mapping under a checker. A leak checker follows pointers only through the heap.
void* allocatePages(std::size_t bytes) {
  const checkers::Unobserved unobserved;
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(getpagesize()), bytes) != 0) return nullptr;
  return std::memset(exemptFromRaceChecks(memory, bytes), 0, bytes);
}

}  // namespace

Nanos now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

void spinFor(Nanos duration) {
  relaxCpu();
  // Reading the clock twice would overshoot the shortest pauses.
  if (duration <= kShortestSpin) return;
  for (const Nanos end = now() + duration; now() < end;) relaxCpu();
}

void futexWait(const FutexWord& word, std::uint32_t expected, Nanos deadline) {
  const KeepErrno keepErrno;
  const KernelTime until{static_cast<long>(std::min<Nanos>(deadline / kSecond, std::numeric_limits<long>::max())),
                         static_cast<long>(deadline % kSecond)};
  // The bitset form takes an absolute time on the monotonic clock.
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline == kForever ? nullptr : &until, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

void futexNap(const FutexWord& word, std::uint32_t expected) { futexWait(word, expected, now() + kSecond / 1000); }

void futexWake(const FutexWord* word, int count) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count); }

void* allocate(std::size_t bytes) {
  const checkers::Unobserved unobserved;
  return exemptFromRaceChecks(std::malloc(bytes), bytes);
}

void* reallocate(void* memory, std::size_t bytes) {
  const checkers::Unobserved unobserved;
  return exemptFromRaceChecks(std::realloc(memory, bytes), bytes);
}

void deallocate(void* memory) {
  const checkers::Unobserved unobserved;
  std::free(memory);
}

void* mapPages(std::size_t bytes) {
  if (checkers::present()) return allocatePages(bytes);
  // One call that fills the page tables is far cheaper than a fault per page.
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void unmapPages(void* memory, std::size_t bytes) {
  if (checkers::present()) return deallocate(memory);
  munmap(memory, bytes);
}

}  // namespace libpool::os
