// Futures and groups, against the end of their tasks.
#include <utility>
#include <vector>

#include "scenarios/races/common.h"

namespace sim {
namespace {

WEIGHTED_SCENARIO(waitersAndOnDoneAgainstTheEnd, Kind::kRace, 2) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true});
  inParallel({[&] { CHECK_EQ(job.get(), LIBPOOL_OK); }, [&] { job.get(kMoment), job.get(); }, [&] { job.onDone(); }});
  job.release();
  pool.awaitJobs();
}

SCENARIO(releaseAgainstTheEnd, Kind::kRace) {
  Pool pool(anyPool());
  {
    const Group group(coinFlip() ? LIBPOOL_GROUP_COLLECT : 0);
    Job& job = pool.submit({.future = true, .group = group.handle()});
    pool.submit({.group = group.handle()});
    if (coinFlip()) {
      job.onDone([&job] { job.release(); });
    } else {
      job.release();
    }
    if (coinFlip()) CHECK_EQ(libpool_group_wait(group.handle(), LIBPOOL_FOREVER), LIBPOOL_OK);
  }
  pool.awaitJobs();
}

SCENARIO(holdersOfOneFutureReleaseItTogether, Kind::kRace) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true, .result = true});
  libpool_future_t* future = libpool_future_retain(std::exchange(job.future, nullptr));
  const void* const arg = libpool_future_arg(future);
  const auto useThenRelease = [&] {
    if (coinFlip()) CHECK_EQ(libpool_future_get(future, LIBPOOL_FOREVER, nullptr), LIBPOOL_OK);
    CHECK(libpool_future_arg(future) == arg);
    libpool_future_release(future);
  };
  inParallel({useThenRelease, useThenRelease, [&] { pool.destroy(); }});
}

// Futures that stay keep their slabs from emptying, so new records take the places of released ones.
WEIGHTED_SCENARIO(releasedRecordsAreUsedAgain, Kind::kRace, 2) {
  Pool pool(fixedPool(1));
  std::vector<Job*> early;
  std::vector<Job*> late;
  for (int i = 0; i < 300; ++i) {
    Job& job = pool.submit({.future = true});
    if (i % 8 != 0) (i % 8 < 6 ? early : late).push_back(&job);
  }
  pool.awaitJobs();
  const auto releaseAll = [](const std::vector<Job*>& jobs) {
    for (Job* job : jobs) job->release();
  };
  const auto submitMore = [&] {
    for (int i = 0; i < 100; ++i) pool.submit({.future = true});
  };
  releaseAll(early);
  inParallel({[&] { releaseAll(late); }, submitMore});
}

WEIGHTED_SCENARIO(groupHandsOutEachMemberOnce, Kind::kRace, 2) {
  Pool first(anyPool());
  Pool second(anyPool());
  const Group group(LIBPOOL_GROUP_COLLECT);
  for (Pool* pool : {&first, &second, &first}) pool->submit({.group = group.handle()});
  int collected = 0;
  const auto collect = [&] {
    libpool_future_t* future = nullptr;
    while (libpool_group_next(group.handle(), LIBPOOL_FOREVER, &future) == LIBPOOL_OK) {
      Job& job = Job::of(libpool_future_arg(future));
      CHECK(!job.outcome);
      job.checkEndedAs(libpool_future_get(future, 0, nullptr));
      libpool_future_release(future);
      ++collected;
    }
  };
  inParallel({collect, collect});
  CHECK_EQ(collected, 3);
}

WEIGHTED_SCENARIO(groupCancelAgainstSubmit, Kind::kRace, 3) {
  Pool pool(coinFlip() ? anyPool() : blockingPool());
  pool.allowDrops();
  const Group group;
  const auto offerTwo = [&] {
    for (int i = 0; i < 2; ++i) {
      const Job& job =
          pool.offer({.body = sleepUntilInterrupted, .group = group.handle(), .delay = random().oneIn(4) ? kHour : 0});
      CHECK(isOneOf(*job.submitted, {LIBPOOL_OK, LIBPOOL_CANCELLED}));
    }
  };
  inParallel({offerTwo, offerTwo, [&] { libpool_group_cancel(group.handle(), 1); }});
  CHECK(isOneOf(libpool_group_wait(group.handle(), LIBPOOL_FOREVER), {LIBPOOL_OK, LIBPOOL_CANCELLED}));
  for (const Job& job : pool.jobs()) CHECK_EQ(job.ended(), job.accepted());
}

SCENARIO(groupCancelAgainstDestroy, Kind::kRace) {
  Pool pool(anyPool());
  pool.allowDrops();
  const Group group;
  for (int i = 0; i < 3; ++i) pool.submit({.group = group.handle(), .delay = random().oneIn(4) ? kMoment : 0});
  inParallel({[&] { libpool_group_cancel(group.handle(), coinFlip()); }, [&] { pool.destroy(); }});
}

}  // namespace
}  // namespace sim
