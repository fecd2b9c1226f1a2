// Tasks that fall due, against cancels, shutdown and the timer thread's sleep.
#include "scenarios/races/common.h"

namespace sim {
namespace {

WEIGHTED_SCENARIO(earlierTimerAgainstTheTimerThreadsSleep, Kind::kRace, 2) {
  Pool pool(anyPool());
  const auto schedule = [&] {
    pool.submit({.delay = kHour});
    CHECK_EQ(pool.submit({.future = true, .delay = kMoment}).get(), LIBPOOL_OK);
  };
  inParallel({schedule, schedule});
  CHECK_EQ(pool.settledStats().delayed, 2);
}

WEIGHTED_SCENARIO(cancelAgainstFallingDue, Kind::kRace, 3) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true,
                          .delay = kMoment,
                          .period = coinFlip() ? kMoment : 0,
                          .timeout = random().pick({Nanos{0}, kMoment, 2 * kMoment})});
  sleep(oneOrTwo() * kMoment);
  job.cancel(coinFlip());
  const int runs = job.runs();
  job.get();
  CHECK(job.runs() <= runs + 1);
  pool.settledStats();
}

WEIGHTED_SCENARIO(shutdownAgainstFallingDue, Kind::kRace, 3) {
  Pool pool(anyPool());
  Job& once = pool.submit({.future = true, .delay = kMoment});
  Job& periodic =
      pool.submit({.future = true, .delay = coinFlip() ? kMoment : 0, .period = random().pick({kMoment, kHour})});
  const bool orderly = coinFlip();
  const auto shutDown = [&] {
    if (coinFlip()) sleep(kMoment);
    orderly ? pool.shutdown() : void(pool.shutdownNow());
  };
  inParallel({shutDown, [&] { pool.offer({.delay = kMoment, .period = coinFlip() ? kHour : 0}); }});
  pool.awaitTermination();
  if (orderly) CHECK_EQ(once.get(0), LIBPOOL_OK);
  CHECK_EQ(periodic.get(0), LIBPOOL_CANCELLED);
  pool.settledStats();
}

WEIGHTED_SCENARIO(destroyAgainstTimers, Kind::kRace, 2) {
  Pool pool(anyPool());
  pool.submit({.body = [&] { return pool.offer({.delay = kHour}), 0; }, .delay = coinFlip() ? kMoment : 0});
  pool.submit({.period = random().pick({kMoment, kHour})});
  pool.submit({.body = sleepUntilInterrupted, .timeout = kMoment});
  if (coinFlip()) sleep(kMoment);
  pool.destroy();
  CHECK_EQ(liveThreads(), 1);
}

SCENARIO(dueTasksWakeEnoughWorkers, Kind::kRace) {
  Pool pool(coinFlip() ? fixedPool(3) : PoolSpec{.core = 0, .max = 3, .keepAlive = kMoment, .queue = kHandOff});
  prestart(pool);
  pool.submit({});
  int arrived = 0;
  submitRendezvous(pool, arrived, 3, 3, kMoment);
  pool.awaitJobs();
}

}  // namespace
}  // namespace sim
