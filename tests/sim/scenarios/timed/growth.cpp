// How a pool grows for due tasks, and shrinks after its keep-alive.
#include <pthread.h>

#include "scenarios/timed/common.h"

namespace sim {
namespace {

SCENARIO(dueTasksGrowACachedPool, Kind::kTimed) {
  Pool pool({.core = 0, .max = 8, .keepAlive = 60 * kSecond, .queue = kHandOff});
  for (int i = 0; i < 3; ++i) pool.submit({.body = sleepFor(10 * kSecond), .delay = kSecond});
  CHECK_EQ(pool.settledStats().threads, 0);
  sleep(2 * kSecond);
  CHECK_EQ(pool.settledStats().threads, 3);
  for (const Job& job : pool.jobs()) checkStarts(job, {1});
}

SCENARIO(dueTaskWaitsInAFullPool, Kind::kTimed) {
  const bool handoff = coinFlip();
  Pool pool({.core = 1,
             .capacity = handoff ? 0U : 1U,
             .queue = handoff ? kHandOff : storingQueue(),
             .whenFull = random().pick<std::uint32_t>({LIBPOOL_WHEN_FULL_REJECT, LIBPOOL_WHEN_FULL_DISCARD})});
  Job& blocker = pool.submit({.body = sleepFor(5 * kSecond)});
  Job& first = pool.submit({.future = true, .delay = kSecond});
  Job& second = pool.submit({.future = true, .delay = kSecond});
  sleep(2 * kSecond);
  if (!handoff) pool.submit({.whenFull = LIBPOOL_WHEN_FULL_REJECT});  // due tasks take none of the capacity
  pool.submit({.whenFull = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  CHECK_EQ(pool.settledStats().queued, handoff ? 2 : 3);
  CHECK_EQ(second.get(), LIBPOOL_OK);
  checkStartsAfter(blocker, first, {5});
  checkStartsAfter(blocker, second, {5});
}

SCENARIO(idleWorkersLeaveAfterKeepAlive, Kind::kTimed) {
  const bool coreTimeout = coinFlip();
  Pool pool({.core = 1,
             .max = 3,
             .keepAlive = 10 * kSecond,
             .flags = coreTimeout ? std::uint64_t{LIBPOOL_POOL_CORE_TIMEOUT} : 0});
  for (int i = 0; i < 3; ++i) pool.submit({.body = sleepFor(kSecond)});
  sleep(11 * kSecond - kSpinAllowance);
  CHECK_EQ(pool.settledStats().threads, 3);
  sleep(2 * kSpinAllowance);
  CHECK_EQ(pool.settledStats().threads, coreTimeout ? 0 : 1);
}

SCENARIO(trickleOfWorkLetsSurplusWorkersLeave, Kind::kTimed) {
  Pool pool({.core = 0, .max = 3, .keepAlive = 10 * kSecond});
  for (int i = 0; i < 3; ++i) pool.submit({.body = sleepFor(kSecond / 2)});
  for (int i = 0; i < 12; ++i) {
    sleep(kSecond);
    pool.submit({});
  }
  CHECK_EQ(pool.settledStats().threads, 1);
}

SCENARIO(shorterKeepAliveReachesSleepingWorkers, Kind::kTimed) {
  Pool pool({.core = 1, .max = 3, .keepAlive = kHour});
  for (int i = 0; i < 3; ++i) pool.submit({.body = sleepFor(kSecond)});
  sleep(2 * kSecond);
  CHECK_EQ(pool.reconfigure([](libpool_options_t& options) { options.keep_alive_ns = 5 * kSecond; }), LIBPOOL_OK);
  sleep(6 * kSecond);
  CHECK_EQ(pool.settledStats().threads, 1);
}

SCENARIO(threadsThatAreSlowToEndDoNotPileUp, Kind::kTimed) {
  constexpr int kMost = 2;
  Pool pool({.core = 0, .max = kMost, .keepAlive = 1});
  const auto endSlowly = [exits = coinFlip()] {
    atThreadExit([] { sleep(kSecond); });
    if (exits) pthread_exit(nullptr);
    return 0;
  };
  for (int i = 0; i < 16; ++i) {
    pool.submit({.body = endSlowly, .future = true}).get();
    sleep(kMoment);
    CHECK(liveThreads() - 1 <= 3 * kMost + 3);
  }
}

}  // namespace
}  // namespace sim
