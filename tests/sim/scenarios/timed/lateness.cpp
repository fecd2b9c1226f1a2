// Tasks whose start is held up: by a full pool, a slow timer thread, or threads that cannot be started.
#include "scenarios/timed/common.h"

namespace sim {
namespace {

SCENARIO(blockedSubmitEndsAtTheEarlierOfItsTwoLimits, Kind::kTimed) {
  Pool pool(blockingPool());
  fill(pool, sleepFor(kHour));
  const Nanos other = random().pick({Nanos{0}, 5 * kSecond});
  const bool deadlineIsFirst = coinFlip();
  const Job& job =
      pool.offer({.timeout = deadlineIsFirst ? kSecond : other, .blockTimeout = deadlineIsFirst ? other : kSecond});
  CHECK_EQ(*job.submitted, LIBPOOL_TIMEOUT);
  checkAt(now() - job.submitTime, kSecond);
}

SCENARIO(timeSpentBlockedCountsTowardTheDeadline, Kind::kTimed) {
  Pool pool({.queue = kHandOff, .whenFull = LIBPOOL_WHEN_FULL_BLOCK});
  pool.submit({.body = sleepFor(2 * kSecond)});
  Job& job = pool.submit({.body = sleepUntilInterrupted, .future = true, .timeout = 3 * kSecond});
  CHECK_EQ(job.get(), LIBPOOL_EXPIRED);
  checkAt(now() - job.submitTime, 3 * kSecond);
}

SCENARIO(noRunStartsAfterItsDeadlineWhileTheTimerThreadIsHeldUp, Kind::kTimed) {
  Pool pool({.core = 1, .queue = storingQueue()});
  pool.submit({.body = sleepFor(5 * kSecond)});
  Job& late = pool.submit(
      {.future = true, .delay = coinFlip() ? kSecond : 0, .period = coinFlip() ? kSecond : 0, .timeout = 3 * kSecond});
  Job& inTime = pool.submit({.future = true, .timeout = 6 * kSecond});
  pool.submit({.future = true, .timeout = 2 * kSecond}).onDone([] { sleep(kHour); });
  CHECK_EQ(late.get(), LIBPOOL_EXPIRED);
  CHECK_EQ(late.runs(), 0);
  CHECK_EQ(inTime.get(), LIBPOOL_OK);
  checkStartsAfter(pool.jobs().front(), inTime, {5});
}

SCENARIO(dueTasksGrowAPoolAsOtherTasksDo, Kind::kTimed) {
  const int tasks = 1 + static_cast<int>(random().below(16));
  const PoolSpec spec = {.core = random().below(3), .max = 8, .capacity = 4, .queue = storingQueue()};
  Pool direct(spec);
  Pool delayed(spec);
  for (int i = 0; i < tasks; ++i) {
    direct.offer({.body = sleepFor(kHour)});
    delayed.submit({.body = sleepFor(kHour), .delay = kSecond});
  }
  sleep(2 * kSecond);
  CHECK_EQ(delayed.settledStats().threads, direct.settledStats().threads);
}

// Returns a task that is due a second after its submit, in a pool that has no worker and can start none.
Job& submitIntoOutage(Pool& pool, Nanos period) {
  Job& job = pool.submit({.future = true, .delay = kSecond, .period = period});
  inject({.resource = Resource::kThread, .nth = 1, .lasting = true});
  return job;
}

SCENARIO(heartbeatOutlivesAnOutageOfThreads, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& heartbeat = submitIntoOutage(pool, kSecond);
  sleep(kSecond + 100 * kMillisecond);
  CHECK_EQ(heartbeat.get(0), LIBPOOL_TIMEOUT);
  inject({});
  sleep(3 * kSecond);
  CHECK_EQ(heartbeat.runs(), 4);
  CHECK(heartbeat.starts.front() - heartbeat.submitTime < kSecond + 2 * 100 * kMillisecond);
  checkAt(heartbeat.starts.back() - heartbeat.submitTime, 4 * kSecond);
}

SCENARIO(startsAreRetriedWithBackOffUpToASecond, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& job = submitIntoOutage(pool, 0);
  sleep(3 * kSecond);
  const std::uint64_t early = pool.stats().thread_failures;
  CHECK(early >= 10 && early <= 14);  // 1, 2, 4 ... 512 ms make up the first second
  sleep(100 * kSecond);
  const std::uint64_t later = pool.stats().thread_failures - early;
  CHECK(later >= 97 && later <= 101);
  inject({});
  CHECK_EQ(job.get(kSecond + 30 * kMillisecond), LIBPOOL_OK);
  sleep(2 * kSecond);
  settle();
  const std::uint64_t stepsBefore = steps();
  sleep(kHour);
  CHECK_EQ(steps(), stepsBefore);  // the retries have stopped
}

SCENARIO(backOffStartsAfreshWithEachOutage, Kind::kTimed) {
  Pool pool({.core = 0, .max = 1, .keepAlive = kSecond});
  for (const Nanos outage : {10 * kSecond, 10 * kMillisecond}) {
    Job& job = submitIntoOutage(pool, 0);
    sleep(kSecond + outage);
    inject({});
    CHECK_EQ(job.get(outage), LIBPOOL_OK);
    sleep(kHour);
  }
}

SCENARIO(shutdownAndDestroyEndTheRetriesAtOnce, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& job = submitIntoOutage(pool, 0);
  CHECK_EQ(job.get(kHour / 60), LIBPOOL_TIMEOUT);
  const Nanos end = now();
  coinFlip() ? pool.destroy() : (pool.shutdown(), pool.awaitTermination());
  checkAt(now(), end);
  CHECK_EQ(job.get(0), LIBPOOL_NO_THREAD);
}

}  // namespace
}  // namespace sim
