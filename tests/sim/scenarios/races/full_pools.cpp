// Blocked and discarding submitters, against whatever makes room.
#include "scenarios/races/common.h"

namespace sim {
namespace {

WEIGHTED_SCENARIO(blockedSubmittersAgainstRoom, Kind::kRace, 3) {
  PoolSpec spec = blockingPool();
  if (coinFlip()) {
    spec.flags = LIBPOOL_POOL_CORE_TIMEOUT;
    spec.keepAlive = 1;
  }
  Pool pool(spec);
  const auto submitTwo = [&] { pool.submit(anyTask()), pool.submit(anyTask()); };
  const auto giveUpSoon = [&] {
    CHECK(isOneOf(*pool.offer({.blockTimeout = kMoment}).submitted, {LIBPOOL_OK, LIBPOOL_TIMEOUT}));
  };
  inParallel({submitTwo, submitTwo, giveUpSoon});
  pool.awaitJobs();
  pool.settledStats();
}

// The worker never goes idle: each task ends only once a submitter has taken the place that it left.
WEIGHTED_SCENARIO(busyWorkerLetsEachBlockedSubmitterIn, Kind::kRace, 2) {
  constexpr int kTasks = 5;
  Pool pool({.capacity = 1, .queue = storingQueue(), .whenFull = LIBPOOL_WHEN_FULL_BLOCK});
  int submitted = 0;
  int started = 0;
  const auto awaitSuccessor = [&] {
    ++started;
    await([&] { return submitted > started || submitted == kTasks; });
    return 0;
  };
  const auto submit = [&] {
    pool.submit({.body = awaitSuccessor});
    ++submitted;
  };
  inParallel({submit, submit, submit, submit, submit});
  pool.awaitJobs();
}

WEIGHTED_SCENARIO(blockedSubmitterAgainstEveryWayOut, Kind::kRace, 2) {
  const PoolSpec spec = blockingPool();
  Pool pool(spec);
  bool open = false;
  pool.occupyWorker(open);
  fill(pool);
  const std::uint32_t way = random().below(spec.capacity == 0 ? 2 : 4);
  const auto letThrough = [&] {
    if (way == 0) shutDownEitherWay(pool);
    if (way == 1) pool.resize(2, 2);
    if (way == 2) CHECK(pool.jobs()[1].cancel(false));
    if (way == 3) CHECK_EQ(pool.reconfigure([](libpool_options_t& options) { ++options.queue_capacity; }), LIBPOOL_OK);
  };
  inParallel(
      {letThrough, [&] { CHECK_EQ(*pool.offer(anyTask()).submitted, way == 0 ? LIBPOOL_SHUT_DOWN : LIBPOOL_OK); }});
  open = true;
  pool.destroy();
}

WEIGHTED_SCENARIO(blockedSubmitterAgainstGroupCancel, Kind::kRace, 2) {
  Pool pool(blockingPool());
  const Group group;
  bool open = false;
  pool.occupyWorker(open);
  fill(pool);
  inParallel({[&] { CHECK_EQ(*pool.offer({.group = group.handle()}).submitted, LIBPOOL_CANCELLED); },
              [&] { libpool_group_cancel(group.handle(), 0); }});
  open = true;
  pool.destroy();
}

SCENARIO(blockedSubmittersFollowANewPolicy, Kind::kRace) {
  Pool pool(blockingPool());
  bool open = false;
  pool.occupyWorker(open);
  fill(pool);
  const auto offer = [&] { CHECK_EQ(*pool.offer({}).submitted, LIBPOOL_FULL); };
  const auto reject = [](libpool_options_t& options) { options.when_full = LIBPOOL_WHEN_FULL_REJECT; };
  inParallel({offer, offer, [&] { CHECK_EQ(pool.reconfigure(reject), LIBPOOL_OK); }});
  open = true;
  pool.destroy();
}

SCENARIO(discardOldestAgainstWorkersAndCancel, Kind::kRace) {
  Pool pool({.capacity = oneOrTwo(), .queue = storingQueue(), .whenFull = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  pool.submit(anyTask());
  Job& victim = pool.submit({.future = true});
  const auto submitTwo = [&] { pool.submit(anyTask()), pool.submit(anyTask()); };
  inParallel({submitTwo, submitTwo, [&] { victim.cancel(false); }});
  pool.awaitJobs();
  pool.settledStats();
}

}  // namespace
}  // namespace sim
