// libpool_future_reschedule and libpool_future_delay, against falling due, cancels and the end of the pool.
#include "machine/scheduler.h"
#include "scenarios/races/common.h"

namespace sim {
namespace {

WEIGHTED_SCENARIO(pushingBackAgainstFallingDue, Kind::kRace, 4) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true, .delay = kMoment});
  if (coinFlip()) sleep(kMoment);
  const Nanos delay = random().pick({kMoment, 3 * kMoment, kHour});
  const Nanos start = now();
  const libpool_status_t status = job.reschedule(delay);
  if (status == LIBPOOL_OK && delay == kHour) {
    sleep(3 * kMoment);
    CHECK_EQ(pool.settledStats().delayed, 1);
    CHECK(job.cancel(false));
    return;
  }
  CHECK_EQ(job.get(), LIBPOOL_OK);
  CHECK(status == LIBPOOL_OK ? job.starts[0] >= start + delay : status == LIBPOOL_TOO_LATE);
}

WEIGHTED_SCENARIO(bringingForwardAgainstTheTimerThreadsSleep, Kind::kRace, 3) {
  Pool pool(anyPool());
  const auto scheduleAndMove = [&] {
    Job& job = pool.submit({.future = true, .delay = kHour});
    if (coinFlip()) CHECK_EQ(job.reschedule(2 * kHour), LIBPOOL_OK);
    CHECK_EQ(job.reschedule(coinFlip() ? kMoment : 0), LIBPOOL_OK);
    CHECK_EQ(job.get(), LIBPOOL_OK);
  };
  inParallel({scheduleAndMove, scheduleAndMove});
  pool.settledStats();
}

WEIGHTED_SCENARIO(rescheduleAgainstCancelAndPeriodicRuns, Kind::kRace, 5) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true,
                          .delay = kMoment,
                          .period = coinFlip() ? kMoment : 0,
                          .timeout = random().pick({Nanos{0}, 2 * kMoment, kHour})});
  const auto move = [&] {
    if (coinFlip()) sleep(kMoment);
    CHECK(job.reschedule(random().pick({Nanos{0}, kMoment, kHour})) != LIBPOOL_SHUT_DOWN);
    const Nanos left = libpool_future_delay(job.future);
    CHECK(left >= 0 && left <= kHour);
  };
  inParallel({move, move, [&] { sleep(random().below(3) * kMoment), job.cancel(coinFlip()); }});
  job.get();
  CHECK_EQ(job.reschedule(0), LIBPOOL_TOO_LATE);
  CHECK_EQ(pool.settledStats().delayed, 0);
}

// The future outlives its pool, so these calls may overlap the destroy.
WEIGHTED_SCENARIO(rescheduleAgainstDestroy, Kind::kRace, 5) {
  Pool pool(anyPool());
  Job& job =
      pool.submit({.future = true, .delay = coinFlip() ? kMoment : kHour, .period = random().oneIn(3) ? kHour : 0});
  const auto move = [&] {
    if (coinFlip()) CHECK(libpool_future_delay(job.future) >= 0);
    job.reschedule(random().pick({Nanos{0}, kMoment, kHour}));
  };
  const auto end = [&] {
    if (random().oneIn(3)) job.cancel(false);
    if (random().oneIn(3)) shutDownEitherWay(pool);
    pool.destroy();
  };
  inParallel({move, move, end});
  CHECK_EQ(libpool_future_delay(job.future), 0);
}

// Moves that began before the destroy must not hide any timer from it.
WEIGHTED_SCENARIO(movesAmongManyTimersAgainstDestroy, Kind::kRace, 6) {
  Pool pool(anyPool());
  std::vector<Job*> jobs;
  for (int i = 0; i < 6; ++i) jobs.push_back(&pool.submit({.future = true, .delay = (2 + random().below(4)) * kHour}));
  const auto move = [&] {
    jobs[random().pick({0, 0, 0, 3, 5})]->reschedule(random().pick({Nanos{0}, kHour, 9 * kHour}));
  };
  inParallel({move, move, move, [&] { pool.destroy(); }});
}

// The destroy takes the task for due and leaves it. The slower move must not then give it a distant time.
WEIGHTED_SCENARIO(slowMoveAgainstTheDestroyOfAPoolWhoseTaskIsDue, Kind::kRace, 6) {
  Pool pool({.core = 1});
  Job& job = pool.submit({.future = true, .delay = 2 * kHour});
  const auto makeDueAndDestroy = [&] {
    scheduler::spin(kMicrosecond);  // so that its "now" is the later one
    job.reschedule(0);
    pool.destroy();
  };
  inParallel({[&] { job.reschedule(kHour); }, makeDueAndDestroy});
}

// Shutdown waits for delayed tasks, so none may be pushed back after it.
WEIGHTED_SCENARIO(rescheduleAgainstShutdown, Kind::kRace, 2) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true, .delay = kMoment});
  bool shutDown = false;
  const auto move = [&] {
    await([] { return true; });  // stands for being told of the shutdown
    const bool late = shutDown;
    CHECK(job.reschedule(2 * kMoment) != LIBPOOL_OK || !late);
  };
  inParallel({move, [&] { pool.shutdown(), shutDown = true; }});
  pool.awaitTermination();
  CHECK_EQ(job.get(0), LIBPOOL_OK);
}

}  // namespace
}  // namespace sim
