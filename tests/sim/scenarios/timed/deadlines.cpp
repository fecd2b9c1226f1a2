// The deadlines of tasks and the time-outs of waits.
#include <algorithm>

#include "scenarios/timed/common.h"

namespace sim {
namespace {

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
  Pool pool(anyTimedPool());
  Job& job = pool.submit({.body = [] { return sleepUntilInterrupted(), 0; }, .future = true, .timeout = kSecond});
  CHECK_EQ(job.get(), LIBPOOL_OK);
}

SCENARIO(deadlineEndsAPeriodicTask, Kind::kTimed) {
  Pool pool(anyTimedPool());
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
  Pool pool(anyTimedPool());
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

}  // namespace
}  // namespace sim
