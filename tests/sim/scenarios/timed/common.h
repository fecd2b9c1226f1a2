// The scenarios in this folder run on the exact clock, and assert when things happen.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "scenarios/pool.h"

namespace sim {

// Spinning is all that moves the clock between a due time and the run.
inline constexpr Nanos kSpinAllowance = kMillisecond;

inline void checkAt(Nanos actual, Nanos expected, Site site = Site()) {
  if (actual < expected || actual > expected + kSpinAllowance) checkEqual(actual, expected, "the time", site);
}

// Counts from the submit of `origin`.
inline void checkStartsAfter(const Job& origin, const Job& job, std::initializer_list<int> seconds,
                             Site site = Site()) {
  checkEqual(job.runs(), seconds.size(), "the number of runs", site);
  auto start = job.starts.begin();
  for (const int second : seconds) checkAt(*start++ - origin.submitTime, second * kSecond, site);
}

inline void checkStarts(const Job& job, std::initializer_list<int> seconds, Site site = Site()) {
  checkStartsAfter(job, job, seconds, site);
}

inline PoolSpec anyTimedPool() {
  return random().pick<PoolSpec>({{.core = 1},
                                  {.core = 3},
                                  {.core = 1, .flags = LIBPOOL_POOL_SERIAL},
                                  {.core = 2, .capacity = 1},
                                  {.core = 2, .queue = LIBPOOL_QUEUE_PRIORITY},
                                  {.core = 2, .queue = kStealing},
                                  {.core = 0, .max = 2, .keepAlive = kSecond / 2},
                                  {.core = 0, .max = 2, .keepAlive = kSecond / 2, .queue = kHandOff}});
}

inline std::uint32_t anyRepeat() {
  return random().pick<std::uint32_t>({LIBPOOL_REPEAT_FIXED_RATE, LIBPOOL_REPEAT_FIXED_DELAY, LIBPOOL_REPEAT_CATCH_UP});
}

// The timer store sorts distant timers late, once it holds more than about a hundred.
inline int fewOrManyTimers() { return random().pick({30, 400}); }

}  // namespace sim
