// The scenarios in this folder aim two or three calls at one another, on the racing clock. The audit in pool.h and the
// machine's own checks apply to all.
#pragma once

#include <cstdint>

#include "scenarios/pool.h"

namespace sim {

inline std::uint32_t oneOrTwo() { return 1 + random().below(2); }

inline PoolSpec fixedPool(std::uint32_t threads) { return {.core = threads, .queue = unboundedQueue()}; }

// Its workers leave as soon as they can.
inline PoolSpec elasticPool(std::uint32_t max) {
  return {.core = 0, .max = max, .keepAlive = random().pick<Nanos>({1, kMoment}), .queue = unboundedQueue()};
}

inline PoolSpec anyPool() { return coinFlip() ? fixedPool(oneOrTwo()) : elasticPool(oneOrTwo()); }

inline TaskSpec anyTask() { return {.future = coinFlip()}; }

inline void prestart(Pool& pool) {
  CHECK_EQ(libpool_prestart(pool.handle()), LIBPOOL_OK);
  if (coinFlip()) settle();
}

inline void setFlag(void* flag) { *static_cast<bool*>(flag) = true; }

// A body that returns 1 once a sleep or a wake function has told it of its interrupt.
inline int waitUntilTold() {
  if (coinFlip()) return sleepUntilInterrupted();
  bool woken = false;
  CHECK_EQ(libpool_on_interrupt(setFlag, &woken), LIBPOOL_OK);
  await([&] { return woken; });
  CHECK_EQ(libpool_on_interrupt(nullptr, nullptr), LIBPOOL_OK);
  return 1;
}

inline void shutDownEitherWay(Pool& pool) {
  if (coinFlip()) {
    pool.shutdown();
  } else {
    pool.shutdownNow();
  }
}

// Submits tasks that end only once all of them are running together.
inline void submitRendezvous(Pool& pool, int& arrived, int tasks, int party, Nanos delay = 0) {
  const auto meet = [&arrived, party] {
    ++arrived;
    await([&] { return arrived >= party; });
    return 0;
  };
  for (int i = 0; i < tasks; ++i) pool.submit({.body = meet, .future = coinFlip(), .delay = delay});
}

}  // namespace sim
