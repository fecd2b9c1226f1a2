// Delays, periods and deadlines on the exact clock.
#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include "scenarios/pool.h"

namespace sim {
namespace {

// Spinning is all that moves the clock between a due time and the run.
constexpr Nanos kSpinAllowance = kMillisecond;

void checkAt(Nanos actual, Nanos expected, Site site = Site()) {
  if (actual < expected || actual > expected + kSpinAllowance) checkEqual(actual, expected, "the time", site);
}

// Counts from the submit of `origin`.
void checkStartsAfter(const Job& origin, const Job& job, std::initializer_list<int> seconds, Site site = Site()) {
  checkEqual(job.runs(), seconds.size(), "the number of runs", site);
  auto start = job.starts.begin();
  for (const int second : seconds) checkAt(*start++ - origin.submitTime, second * kSecond, site);
}

void checkStarts(const Job& job, std::initializer_list<int> seconds, Site site = Site()) {
  checkStartsAfter(job, job, seconds, site);
}

PoolSpec anyPool() {
  return random().pick<PoolSpec>({{.core = 1},
                                  {.core = 3},
                                  {.core = 1, .flags = LIBPOOL_POOL_SERIAL},
                                  {.core = 2, .capacity = 1},
                                  {.core = 2, .queue = LIBPOOL_QUEUE_PRIORITY},
                                  {.core = 0, .max = 2, .keepAlive = kSecond / 2},
                                  {.core = 0, .max = 2, .keepAlive = kSecond / 2, .queue = kHandOff}});
}

std::uint32_t anyRepeat() {
  return random().pick<std::uint32_t>({LIBPOOL_REPEAT_FIXED_RATE, LIBPOOL_REPEAT_FIXED_DELAY, LIBPOOL_REPEAT_CATCH_UP});
}

// The timer store sorts distant timers late, once it holds more than about a hundred.
int fewOrManyTimers() { return random().pick({30, 400}); }

// A body whose first run takes this long.
Body slowAtFirst(Nanos duration) {
  return [duration]() mutable { return libpool_sleep(std::exchange(duration, 0)); };
}

// ---- Delays and periods ----

SCENARIO(delayedTaskRunsOnceWhenDue, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true, .delay = 3 * kSecond});
  CHECK_EQ(pool.settledStats().delayed, 1);
  CHECK_EQ(job.get(2 * kSecond), LIBPOOL_TIMEOUT);
  CHECK_EQ(job.get(), LIBPOOL_OK);
  sleep(kHour);
  checkStarts(job, {3});
}

SCENARIO(delayOfZeroOrLessRunsNow, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true, .delay = random().pick<Nanos>({0, -1, INT64_MIN})});
  CHECK_EQ(job.get(), LIBPOOL_OK);
  checkStarts(job, {0});
}

SCENARIO(periodicTaskRunsAfterItsDelayThenEachPeriod, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true, .delay = kSecond, .period = 3 * kSecond, .repeat = anyRepeat()});
  sleep(11 * kSecond);
  CHECK_EQ(pool.settledStats().accepted, 1);
  CHECK(job.cancel(false));
  sleep(kHour);
  checkStarts(job, {1, 4, 7, 10});
}

SCENARIO(fixedDelayCountsFromTheEndOfARun, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.body = sleepFor(2 * kSecond), .period = 3 * kSecond, .repeat = LIBPOOL_REPEAT_FIXED_DELAY});
  sleep(13 * kSecond);
  checkStarts(job, {0, 5, 10});
}

SCENARIO(fixedRateCollapsesMissedRunsIntoOne, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.body = slowAtFirst(35 * kSecond), .period = 10 * kSecond});
  sleep(55 * kSecond);
  checkStarts(job, {0, 35, 40, 50});
}

SCENARIO(fixedRateCollapsesRunsMissedInTheQueue, Kind::kTimed) {
  Pool pool({.core = 1});
  Job& blocker = pool.submit({.body = sleepFor(35 * kSecond)});
  Job& job = pool.submit({.delay = 10 * kSecond, .period = 10 * kSecond});
  sleep(55 * kSecond);
  checkStartsAfter(blocker, job, {35, 40, 50});
}

SCENARIO(catchUpMakesEveryMissedRun, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job =
      pool.submit({.body = slowAtFirst(35 * kSecond), .period = 10 * kSecond, .repeat = LIBPOOL_REPEAT_CATCH_UP});
  sleep(55 * kSecond);
  checkStarts(job, {0, 35, 35, 35, 40, 50});
}

SCENARIO(tenThousandPeriodsDoNotDrift, Kind::kTimed) {
  constexpr Nanos kPeriod = kSecond / 3;
  constexpr int kRuns = 10'000;
  Pool pool({.core = 2});
  for (const std::uint32_t repeat : {LIBPOOL_REPEAT_FIXED_RATE, LIBPOOL_REPEAT_CATCH_UP}) {
    pool.submit({.body = sleepFor(kPeriod / 7), .period = kPeriod, .repeat = repeat});
  }
  sleep(kRuns * kPeriod - kPeriod / 2);
  for (const Job& job : pool.jobs()) {
    CHECK_EQ(job.runs(), kRuns);
    for (int run = 0; run < kRuns; ++run) checkAt(job.starts[run] - job.submitTime, run * kPeriod);
  }
}

WEIGHTED_SCENARIO(timersGoByDueTimeThenSubmitOrder, Kind::kTimed, 2) {
  Pool pool({.core = 1, .queue = storingQueue()});
  std::vector<int> ran;
  std::vector<int> expected;
  runAlone([&] {  // so that the clock stands still, and due times can be equal
    for (int i = 0, count = fewOrManyTimers(); i < count; ++i) {
      const Nanos delay = (1 + random().below(6)) * kSecond;
      pool.submit({.body = [&ran, i] { return ran.push_back(i), 0; }, .future = true, .delay = delay});
      expected.push_back(i);
      const int victim = static_cast<int>(random().below(i + 1));
      if (random().oneIn(4) && pool.jobs()[victim].cancel(false)) std::erase(expected, victim);
    }
  });
  CHECK_EQ(now(), pool.jobs().front().submitTime);
  if (coinFlip()) {
    for (const Job* job : pool.shutdownNow()) job->spec.body();
  }
  pool.awaitJobs();
  std::stable_sort(expected.begin(), expected.end(),
                   [&](int left, int right) { return pool.jobs()[left].spec.delay < pool.jobs()[right].spec.delay; });
  CHECK(ran == expected);
}

WEIGHTED_SCENARIO(timersOfEveryScaleFireOnTime, Kind::kTimed, 2) {
  Pool pool({.core = 2});
  for (int i = fewOrManyTimers(); i > 0; --i) {
    const Nanos scale = Nanos{1} << random().below(42);
    pool.submit({.delay = scale * (1 + random().below(1000))});
    if (random().oneIn(16)) sleep(scale);
  }
  pool.awaitJobs();
  for (const Job& job : pool.jobs()) checkAt(job.starts.at(0) - job.submitTime, job.spec.delay);
}

SCENARIO(failingRunEndsTheSeries, Kind::kTimed) {
  Pool pool(anyPool());
  const bool throws = coinFlip();
  const auto failThirdRun = [throws, run = 0]() mutable {
    if (++run == 3 && throws) throw std::runtime_error("third run");
    return run == 3 ? 42 : 0;
  };
  Job& job = pool.submit({.body = failThirdRun, .future = true, .period = kSecond, .repeat = anyRepeat()});
  CHECK_EQ(job.get(), throws ? LIBPOOL_ABORTED : LIBPOOL_FAILED);
  CHECK_EQ(libpool_future_error(job.future), throws ? 0 : 42);
  sleep(kHour);
  checkStarts(job, {0, 1, 2});
  CHECK_EQ(pool.settledStats().failed, 1);
}

SCENARIO(cancelFromInsideARunStopsTheSeries, Kind::kTimed) {
  Pool pool(anyPool());
  const auto cancelSecondRun = [&pool] {
    Job& self = pool.jobs().front();
    if (self.runs() == 2) CHECK(!self.cancel(coinFlip()));
    return 0;
  };
  Job& job = pool.submit({.body = cancelSecondRun, .future = true, .period = kSecond, .repeat = anyRepeat()});
  CHECK_EQ(job.get(), LIBPOOL_CANCELLED);
  checkAt(now() - job.submitTime, kSecond);
  sleep(kHour);
  checkStarts(job, {0, 1});
}

SCENARIO(largestTimesNeitherOverflowNorHoldUpAShortTimer, Kind::kTimed) {
  Pool pool({.core = 2});
  const Nanos largest = random().pick({kForever, kForever - 1, kForever - now(), kForever / 2});
  Job& distant = pool.submit({.future = true, .delay = largest, .timeout = largest});
  Job& rare = pool.submit({.future = true, .delay = kSecond, .period = largest, .repeat = anyRepeat()});
  Job& patient = pool.submit({.body = sleepFor(5 * kSecond), .future = true, .timeout = largest});
  Job& soon = pool.submit({.future = true, .delay = 2 * kSecond});
  CHECK_EQ(soon.get(largest), LIBPOOL_OK);
  CHECK_EQ(patient.get(largest), LIBPOOL_OK);
  sleep(1'000'000 * kHour);
  checkStarts(soon, {2});
  checkStarts(rare, {1});
  CHECK(distant.cancel(false) && rare.cancel(false));
}

// ---- Cost ----

SCENARIO(cancelledTimersFreeTheirMemoryAtOnce, Kind::kTimed) {
  constexpr int kTimers = 30'000;
  constexpr std::size_t kSpareBytes = 1500 << 10;  // a pool keeps about 1 MiB of blocks to use again
  Pool pool({.core = 1});
  pool.submit({.delay = kHour});
  settle();
  const std::size_t before = bytesInUse();
  for (int i = 0; i < kTimers; ++i) pool.submit({.future = true, .delay = kHour + random().below(1000) * kSecond});
  CHECK(bytesInUse() > before + kSpareBytes);
  for (Job& job : pool.jobs()) {
    if (job.future != nullptr) CHECK(job.cancel(false));
    job.release();
  }
  CHECK(bytesInUse() <= before + kSpareBytes);
}

SCENARIO(finishedTaskLeavesNoDeadlineBehind, Kind::kTimed) {
  Pool pool({.core = 1});
  const auto runOne = [&pool] {
    pool.submit({.timeout = kHour});
    settle();
  };
  runOne();
  const std::size_t before = bytesInUse();
  for (int i = 0; i < 1000; ++i) runOne();
  CHECK(bytesInUse() <= before + (16 << 10));
}

SCENARIO(idlePoolWithADistantTimerUsesNoCpu, Kind::kTimed) {
  Pool pool({.core = 0, .max = 2, .keepAlive = kSecond});
  Job& job = pool.submit({.delay = 24 * kHour});
  pool.submit({});
  sleep(kHour);
  CHECK_EQ(pool.settledStats().threads, 0);
  settle();
  const std::uint64_t before = steps();
  sleep(22 * kHour);
  CHECK_EQ(steps(), before);
  pool.awaitJobs();
  checkStarts(job, {24 * 3600});
}

SCENARIO(onlyAPoolThatSchedulesHasATimerThread, Kind::kTimed) {
  Pool pool({.core = 2});
  for (int i = 0; i < 3; ++i) CHECK_EQ(pool.submit({.future = true}).get(kSecond), LIBPOOL_OK);
  CHECK_EQ(liveThreads(), 1 + 2);
  inParallel({[&] { pool.submit({.delay = kHour}); }, [&] { pool.submit({.delay = kHour}); }});
  CHECK_EQ(pool.settledStats().threads, 2);
  CHECK_EQ(liveThreads(), 1 + 2 + 1);
}

// ---- Deadlines ----

SCENARIO(deadlineFiresWhileEveryWorkerIsBusy, Kind::kTimed) {
  Pool pool({.core = 1});
  Job& running = pool.submit({.body = sleepUntilInterrupted, .future = true, .timeout = 3 * kSecond});
  Job& queued = pool.submit({.future = true, .timeout = kSecond});
  Job& delayed = pool.submit({.future = true, .delay = kHour, .timeout = 2 * kSecond});
  Job& next = pool.submit({.body = sleepFor(kSecond), .future = true});
  for (Job* job : {&queued, &delayed, &running}) {
    CHECK_EQ(job->get(), LIBPOOL_EXPIRED);
    checkAt(now() - job->submitTime, job->spec.timeout);
  }
  CHECK_EQ(next.get(), LIBPOOL_OK);
  CHECK_EQ(pool.settledStats().cancelled, 3);
}

SCENARIO(manyDeadlinesFireOnTime, Kind::kTimed) {
  Pool pool({.core = 1});
  for (int i = fewOrManyTimers(); i > 0; --i) {
    Job& job = pool.submit({.future = true, .delay = kHour, .timeout = (1 + random().below(1000)) * kSecond / 10});
    if (random().oneIn(3)) {
      CHECK(job.cancel(false));
    } else {
      job.onDone([&job] { checkAt(now() - job.submitTime, job.spec.timeout); });
    }
  }
  coinFlip() ? pool.awaitJobs() : (pool.shutdown(), pool.awaitTermination());
}

SCENARIO(taskThatSucceedsPastItsDeadlineEndsOk, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.body = [] { return sleepUntilInterrupted(), 0; }, .future = true, .timeout = kSecond});
  CHECK_EQ(job.get(), LIBPOOL_OK);
}

SCENARIO(deadlineEndsAPeriodicTask, Kind::kTimed) {
  Pool pool(anyPool());
  const Nanos timeout = random().pick({7 * kSecond, 9 * kSecond - kSecond / 2});  // inside a run, or between two
  const auto ignoreInterrupt = [] { return libpool_sleep(2 * kSecond), 0; };
  Job& job = pool.submit({.body = ignoreInterrupt, .future = true, .period = 3 * kSecond, .timeout = timeout});
  CHECK_EQ(job.get(), LIBPOOL_EXPIRED);
  checkAt(now() - job.submitTime, timeout);
  checkStarts(job, {0, 3, 6});
}

SCENARIO(deadlineReachesATaskThatItsCallerRuns, Kind::kTimed) {
  Pool pool({.core = 1, .queue = kHandOff, .whenFull = LIBPOOL_WHEN_FULL_CALLER_RUNS});
  bool open = false;
  pool.occupyWorker(open);
  Job& job = pool.submit({.body = sleepUntilInterrupted, .future = true, .timeout = kSecond});
  checkAt(now() - job.submitTime, kSecond);
  CHECK_EQ(job.get(0), LIBPOOL_EXPIRED);
  open = true;
}

SCENARIO(retryFromAnExpiredTaskHoldsUpNoDeadline, Kind::kTimed) {
  Pool pool({.core = 1,
             .capacity = 1,
             .whenFull = random().pick<std::uint32_t>({LIBPOOL_WHEN_FULL_BLOCK, LIBPOOL_WHEN_FULL_CALLER_RUNS})});
  Job& running = pool.submit({.body = sleepUntilInterrupted, .future = true, .timeout = 2 * kSecond});
  const auto retryTwice = [&] {
    for (int i = 0; i < 2; ++i) pool.offer({.body = sleepUntilInterrupted, .timeout = 5 * kSecond});
  };
  pool.submit({.future = true, .timeout = kSecond}).onDone(retryTwice);
  CHECK_EQ(running.get(), LIBPOOL_EXPIRED);
  checkAt(now() - running.submitTime, 2 * kSecond);
}

SCENARIO(deadlineStillFiresAfterShutdownAndDuringDestroy, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.body = sleepUntilInterrupted, .future = true, .timeout = 3 * kSecond});
  if (coinFlip()) pool.shutdown();
  pool.destroy();
  checkAt(now() - job.submitTime, 3 * kSecond);
  CHECK_EQ(job.get(0), LIBPOOL_EXPIRED);
}

SCENARIO(everyWaitTimesOutOnTime, Kind::kTimed) {
  Pool pool({.core = 1, .capacity = 1, .whenFull = LIBPOOL_WHEN_FULL_BLOCK});
  const Group group(LIBPOOL_GROUP_COLLECT);
  bool open = false;
  Job& running = pool.occupyWorker(open);
  pool.submit({.group = group.handle()});
  libpool_future_t* next = nullptr;
  const std::function<libpool_status_t(Nanos)> waits[] = {
      [&](Nanos limit) { return running.get(limit); },
      [&](Nanos limit) { return libpool_group_wait(group.handle(), limit); },
      [&](Nanos limit) { return libpool_group_next(group.handle(), limit, &next); },
      [&](Nanos limit) { return libpool_wait_idle(pool.handle(), limit); },
      [&](Nanos limit) { return libpool_await_termination(pool.handle(), limit); },
      [&](Nanos limit) { return *pool.offer({.blockTimeout = std::max<Nanos>(limit, 1)}).submitted; }};
  for (const auto& wait : waits) {
    const Nanos limit = random().pick<Nanos>({INT64_MIN, 0, 1, kSecond, kHour});
    const Nanos start = now();
    CHECK_EQ(wait(limit), LIBPOOL_TIMEOUT);
    checkAt(now() - start, std::max<Nanos>(limit, 0));
  }
  open = true;
}

// ---- Admission and keep-alive ----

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

SCENARIO(dueTaskWithNoThreadToRunItEnds, Kind::kTimed) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true, .delay = kSecond, .period = coinFlip() ? kSecond : 0});
  inject({.resource = Resource::kThread, .nth = 1, .lasting = true});
  CHECK_EQ(job.get(), LIBPOOL_NO_THREAD);
  CHECK_EQ(pool.settledStats().failed, 1);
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

// ---- Ending ----

SCENARIO(waitIdleIgnoresTasksNotYetDue, Kind::kTimed) {
  Pool pool(anyPool());
  pool.submit({.delay = kHour});
  Job& job = pool.submit({.body = sleepFor(kSecond), .period = kHour});
  CHECK_EQ(libpool_wait_idle(pool.handle(), LIBPOOL_FOREVER), LIBPOOL_OK);
  checkAt(now() - job.submitTime, kSecond);
  CHECK_EQ(pool.settledStats().delayed, 2);
}

SCENARIO(shutdownCancelsPeriodicTasksAndRunsDelayedOnes, Kind::kTimed) {
  Pool pool(anyPool());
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
  Pool pool(anyPool());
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
