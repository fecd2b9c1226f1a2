// When delayed and periodic tasks run.
#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include "scenarios/timed/common.h"

namespace sim {
namespace {

// A body whose first run takes this long.
Body slowAtFirst(Nanos duration) {
  return [duration]() mutable { return libpool_sleep(std::exchange(duration, 0)); };
}

SCENARIO(delayedTaskRunsOnceWhenDue, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& job = pool.submit({.future = true, .delay = 3 * kSecond});
  CHECK_EQ(pool.settledStats().delayed, 1);
  CHECK_EQ(job.get(2 * kSecond), LIBPOOL_TIMEOUT);
  CHECK_EQ(job.get(), LIBPOOL_OK);
  sleep(kHour);
  checkStarts(job, {3});
}

SCENARIO(delayOfZeroOrLessRunsNow, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& job = pool.submit({.future = true, .delay = random().pick<Nanos>({0, -1, INT64_MIN})});
  CHECK_EQ(job.get(), LIBPOOL_OK);
  checkStarts(job, {0});
}

SCENARIO(periodicTaskRunsAfterItsDelayThenEachPeriod, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& job = pool.submit({.future = true, .delay = kSecond, .period = 3 * kSecond, .repeat = anyRepeat()});
  sleep(11 * kSecond);
  CHECK_EQ(pool.settledStats().accepted, 1);
  CHECK(job.cancel(false));
  sleep(kHour);
  checkStarts(job, {1, 4, 7, 10});
}

SCENARIO(fixedDelayCountsFromTheEndOfARun, Kind::kTimed) {
  Pool pool(anyTimedPool());
  Job& job = pool.submit({.body = sleepFor(2 * kSecond), .period = 3 * kSecond, .repeat = LIBPOOL_REPEAT_FIXED_DELAY});
  sleep(13 * kSecond);
  checkStarts(job, {0, 5, 10});
}

SCENARIO(fixedRateCollapsesMissedRunsIntoOne, Kind::kTimed) {
  Pool pool(anyTimedPool());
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
  Pool pool(anyTimedPool());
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
  Pool pool(anyTimedPool());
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
  Pool pool(anyTimedPool());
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

}  // namespace
}  // namespace sim
