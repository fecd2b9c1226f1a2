// What wait_idle, shutdown and destroy do with timers.
#include <vector>

#include "scenarios/timed/common.h"

namespace sim {
namespace {

SCENARIO(waitIdleIgnoresTasksNotYetDue, Kind::kTimed) {
  Pool pool(anyTimedPool());
  pool.submit({.delay = kHour});
  Job& job = pool.submit({.body = sleepFor(kSecond), .period = kHour});
  CHECK_EQ(libpool_wait_idle(pool.handle(), LIBPOOL_FOREVER), LIBPOOL_OK);
  checkAt(now() - job.submitTime, kSecond);
  CHECK_EQ(pool.settledStats().delayed, 2);
}

SCENARIO(shutdownCancelsPeriodicTasksAndRunsDelayedOnes, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& waiting = pool.submit({.future = true, .delay = kHour, .period = kSecond});
  Job& running = pool.submit({.body = sleepFor(2 * kSecond), .future = true, .period = kSecond});
  Job& delayed = pool.submit({.future = true, .delay = 5 * kSecond});
  sleep(kSecond);
  pool.shutdown();
  CHECK_EQ(waiting.get(0), LIBPOOL_CANCELLED);
  CHECK_EQ(*pool.offer({.delay = kSecond}).submitted, LIBPOOL_SHUT_DOWN);
  CHECK_EQ(running.get(), LIBPOOL_CANCELLED);
  CHECK(running.returned == 0);
  pool.awaitTermination();
  checkAt(now() - delayed.submitTime, 5 * kSecond);
  checkStarts(delayed, {5});
  checkStarts(running, {0});
}

SCENARIO(cancellingTheLastTimerTerminatesAShutDownPool, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& job = pool.submit({.future = true, .delay = kHour});
  pool.shutdown();
  CHECK_EQ(libpool_await_termination(pool.handle(), kSecond), LIBPOOL_TIMEOUT);
  CHECK(job.cancel(false));
  pool.awaitTermination();
  checkAt(now() - job.submitTime, kSecond);
}

SCENARIO(shutdownNowReclaimsQueuedTasksThenTimersByDueTime, Kind::kTimed) {
  Pool pool({.core = 1});
  Job& running = pool.submit({.body = sleepUntilInterrupted, .future = true});
  Job& last = pool.submit({.delay = 3 * kHour});
  Job& first = pool.submit({});
  Job& fourth = pool.submit({.delay = kHour, .period = kHour});
  Job& second = pool.submit({.delay = kSecond});
  Job& fifth = pool.submit({.future = true, .delay = 2 * kHour, .timeout = kHour / 2});
  sleep(2 * kSecond);
  Job& third = pool.submit({.future = true});
  CHECK(pool.shutdownNow() == std::vector<Job*>({&first, &second, &third, &fourth, &fifth, &last}));
  pool.awaitTermination();
  checkAt(now() - third.submitTime, 0);
  CHECK_EQ(running.get(0), LIBPOOL_CANCELLED);
}

WEIGHTED_SCENARIO(waitIdleAndDestroyAmongManyTimers, Kind::kTimed, 2) {
  Pool pool({.core = 2});
  for (int i = fewOrManyTimers(); i > 0; --i) {
    Job& job = pool.submit({.future = true, .delay = (1 + random().below(10)) * kSecond});
    if (random().oneIn(3)) job.cancel(false);
  }
  sleep(random().below(10) * kSecond + kSecond / 2);
  const Nanos end = now();
  CHECK_EQ(libpool_wait_idle(pool.handle(), 0), LIBPOOL_OK);
  for (const Job& job : pool.jobs()) CHECK(job.ended() || job.submitTime + job.spec.delay > end);
  pool.destroy();
  checkAt(now(), end);
  for (const Job& job : pool.jobs()) CHECK(job.runs() == 0 || job.starts.front() < end);
}

SCENARIO(destroyCancelsTimersAndFinishesTheRest, Kind::kTimed) {
  Pool pool({.core = 1});
  const auto submitLate = [&pool] {
    libpool_sleep(3 * kSecond);
    CHECK_EQ(*pool.offer({.delay = kSecond}).submitted, LIBPOOL_SHUT_DOWN);
    CHECK_EQ(*pool.offer({.period = kSecond}).submitted, LIBPOOL_SHUT_DOWN);
    pool.submit({});
    return 0;
  };
  Job& running = pool.submit({.body = submitLate});
  Job& due = pool.submit({.future = true, .delay = kSecond});
  Job& duePeriodic = pool.submit({.future = true, .delay = kSecond, .period = kSecond});
  Job& notDue = pool.submit({.future = true, .delay = 2 * kSecond + kSecond / 2});
  sleep(2 * kSecond);
  pool.destroy();
  checkAt(now() - running.submitTime, 3 * kSecond);
  CHECK_EQ(due.get(0), LIBPOOL_OK);
  CHECK_EQ(notDue.get(0), LIBPOOL_CANCELLED);
  CHECK_EQ(duePeriodic.get(0), LIBPOOL_CANCELLED);
  CHECK_EQ(duePeriodic.runs(), 0);
  CHECK_EQ(liveThreads(), 1);
}

}  // namespace
}  // namespace sim
