// Thread starts that fail or overlap a worker's leaving, against the submits that depend on them.
#include <pthread.h>

#include <array>

#include "scenarios/races/common.h"

namespace sim {
namespace {

WEIGHTED_SCENARIO(noSubmitReliesOnAStartThatFails, Kind::kRace, 3) {
  Pool pool(coinFlip() ? anyPool() : blockingPool());
  inject({.resource = Resource::kThread, .nth = 1, .lasting = true});
  const auto offer = [&] { coinFlip() ? void(pool.offer(anyTask())) : pool.offerBatch({}, 2); };
  inParallel({offer, offer, offer});
  for (const Job& job : pool.jobs()) CHECK_EQ(*job.submitted, LIBPOOL_NO_THREAD);
}

WEIGHTED_SCENARIO(everyAcceptedTaskRunsWhenOneStartFails, Kind::kRace, 3) {
  Pool pool(coinFlip() ? fixedPool(oneOrTwo()) : blockingPool());
  inject({.resource = Resource::kThread, .nth = 1});
  const auto offer = [&] { pool.offer(anyTask()); };
  inParallel({offer, offer, offer});
  pool.awaitJobs();
  for (const Job& job : pool.jobs()) CHECK_EQ(job.runs(), job.accepted());
  CHECK(pool.settledStats().accepted >= 2);
}

WEIGHTED_SCENARIO(retriedStartAgainstSubmitAndShutdown, Kind::kRace, 3) {
  Pool pool(anyPool());
  pool.submit({.delay = kHour, .period = kHour});
  inject({.resource = Resource::kThread, .nth = 1, .lasting = true});
  Job& due = pool.submit({.future = true, .delay = 1});
  await(faultReached);
  const bool shutsDown = coinFlip();
  inParallel({[&] { sleep(random().below(3) * kMoment), inject({}); }, [&] { pool.offer(anyTask()); },
              [&] { shutsDown ? shutDownEitherWay(pool) : void(); }});
  if (due.get() != LIBPOOL_OK) CHECK(shutsDown);
}

// A distant timer keeps the timer thread, so its leaving cannot be what ends the task.
WEIGHTED_SCENARIO(shutdownAgainstARetriedStartThatFails, Kind::kRace, 2) {
  Pool pool(anyPool());
  pool.submit({.delay = kHour});
  inject({.resource = Resource::kThread, .nth = 1, .lasting = true});
  Job& due = pool.submit({.future = true, .delay = 1});
  await(faultReached);
  if (coinFlip()) pool.meddleWith([&] { pool.shutdown(); });  // inside spawn_thread, if the pool has one
  sleep(random().below(5) * kMoment);
  pool.shutdown();
  CHECK_EQ(due.get(30 * kSecond), LIBPOOL_NO_THREAD);
}

// The slots are plain variables: two workers that shared one, or passed it on without ordering, would race.
WEIGHTED_SCENARIO(successorAgainstTheIndexOfItsPredecessor, Kind::kRace, 3) {
  const std::uint32_t most = oneOrTwo();
  Pool pool(elasticPool(most));
  std::array<Plain, 2> slots;
  const auto submitThree = [&] {
    for (int i = 0; i < 3; ++i) {
      const auto useSlot = [&slots, most, exits = random().oneIn(4)] {
        const std::int32_t index = libpool_worker_index();
        CHECK(index >= 0 && index < static_cast<std::int32_t>(most));
        slots[index].write(slots[index].read() + 1);
        if (exits) pthread_exit(nullptr);
        return 0;
      };
      pool.submit({.body = useSlot, .future = true}).get();
      if (coinFlip()) sleep(kMoment);
    }
  };
  inParallel({submitThree, submitThree});
  CHECK_EQ(slots[0].read() + slots[1].read(), 6);
}

// All but one, which joins the others first.
WEIGHTED_SCENARIO(workersLeaveSideBySide, Kind::kRace, 2) {
  constexpr int kWorkers = 4;
  Pool pool(coinFlip() ? fixedPool(kWorkers) : elasticPool(kWorkers));
  int running = 0;
  int leaving = 0;
  const auto meet = [](int& arrived, int party) { ++arrived, await([&] { return arrived >= party; }); };
  for (int i = 0; i < kWorkers; ++i) {
    pool.submit(
        {.body = [&] { return atThreadExit([&] { meet(leaving, kWorkers - 1); }), meet(running, kWorkers), 0; }});
  }
  if (coinFlip()) pool.shutdown();
  pool.destroy();
  CHECK_EQ(leaving, kWorkers);
  CHECK_EQ(liveThreads(), 1);
}

}  // namespace
}  // namespace sim
