// The line for room: blocked submitters, and tasks that were accepted because their submit was too deep to run them.
#include <algorithm>
#include <vector>

#include "scenarios/races/common.h"

namespace sim {
namespace {

// A blocking pool that stays full until `open` is set.
struct FullPool : Pool {
  explicit FullPool(const PoolSpec& spec = blockingPool()) : Pool(spec) {
    occupyWorker(open);
    fill(*this, held());
  }

  Body held() {
    return [this] { return await([this] { return open; }), 0; };
  }

  bool open = false;
};

// Nests inline runs until a submit is accepted without one. Then puts a task with `spec` in line.
Job& park(Pool& pool, TaskSpec spec = {}) {
  const ThreadId submitter = currentThread();
  Job* parked = nullptr;
  spec.future = true;
  spec.whenFull = LIBPOOL_WHEN_FULL_CALLER_RUNS;
  const Body descend = [&] {
    [[maybe_unused]] volatile char ballast[24 << 10] = {};
    Job& probe = pool.submit({.body = descend, .future = true, .whenFull = LIBPOOL_WHEN_FULL_CALLER_RUNS});
    if (probe.runs() == 0 && probe.cancel(false)) parked = &pool.submit(spec);
    return 0;
  };
  descend();
  CHECK(parked != nullptr && parked->thread != submitter);
  return *parked;
}

// On one worker, the order of the runs is that of the places.
WEIGHTED_SCENARIO(placesGoByArrivalAndNoNewcomerPasses, Kind::kRace, 3) {
  FullPool pool;
  std::vector<int> order;
  const auto numbered = [&order](int number) -> Body {
    return [&order, number] { return order.push_back(number), 0; };
  };
  std::vector<ThreadId> threads;
  for (int i = 0; i < 3; ++i) {
    if (random().oneIn(4)) {
      park(pool, {.body = numbered(i)});
    } else {
      const Nanos patience = random().oneIn(4) ? kMoment : 0;
      threads.push_back(spawn([&, i, patience] { pool.offer({.body = numbered(i), .blockTimeout = patience}); }));
      settle();
    }
  }
  pool.open = true;
  for (int i = 3; i < 6; ++i) {
    const std::uint32_t policy = random().pick<std::uint32_t>({LIBPOOL_WHEN_FULL_REJECT, LIBPOOL_WHEN_FULL_BLOCK});
    const TaskSpec spec = {.body = numbered(i), .future = coinFlip(), .whenFull = policy};
    random().oneIn(4) ? pool.offerBatch({.body = spec.body}, 1) : void(pool.offer(spec));
  }
  for (const ThreadId thread : threads) join(thread);
  pool.awaitJobs();
  CHECK(std::is_sorted(order.begin(), order.end()));
  pool.settledStats();
}

// The worker stays held, so a place that its owner does not use must reach the next in line.
WEIGHTED_SCENARIO(placeOfASubmitterThatGivesUpGoesToTheNext, Kind::kRace, 2) {
  FullPool pool({.capacity = 1, .queue = storingQueue(), .whenFull = LIBPOOL_WHEN_FULL_BLOCK});
  pool.allowDrops();
  const Group group;
  const bool timesOut = coinFlip();
  const ThreadId first = spawn([&] { pool.offer({.group = group.handle(), .blockTimeout = timesOut ? kMoment : 0}); });
  settle();
  const ThreadId second = spawn([&] { pool.submit({}); });
  settle();
  inParallel({[&] { CHECK(pool.jobs()[1].cancel(false)); },
              [&] { timesOut ? sleep(kMoment) : libpool_group_cancel(group.handle(), 0); }});
  join(first);
  libpool_group_cancel(group.handle(), 0);
  join(second);
  CHECK_EQ(pool.settledStats().queued, 1);
  pool.open = true;
  pool.destroy();
}

SCENARIO(noNewcomerTakesTheWorkerThatAResizeAllows, Kind::kRace) {
  FullPool pool;
  const ThreadId blocked = spawn([&] { pool.submit({.body = pool.held()}); });
  settle();
  const TaskSpec newcomer = {.body = pool.held(), .whenFull = LIBPOOL_WHEN_FULL_REJECT};
  inParallel({[&] { pool.resize(1, 2); }, [&] { CHECK_EQ(*pool.offer(newcomer).submitted, LIBPOOL_FULL); }});
  join(blocked);
  pool.open = true;
  pool.destroy();
}

SCENARIO(newPolicyReachesSubmittersBehindOneThatHasItsOwn, Kind::kRace) {
  FullPool pool;
  const ThreadId first = spawn([&] { pool.submit({.whenFull = LIBPOOL_WHEN_FULL_BLOCK}); });
  settle();
  const ThreadId second = spawn([&] { CHECK_EQ(*pool.offer({}).submitted, LIBPOOL_FULL); });
  settle();
  CHECK_EQ(pool.reconfigure([](libpool_options_t& options) { options.when_full = LIBPOOL_WHEN_FULL_REJECT; }),
           LIBPOOL_OK);
  join(second);
  pool.open = true;
  join(first);
  pool.destroy();
}

WEIGHTED_SCENARIO(taskInLineAgainstRoomAndEveryWayOut, Kind::kRace, 6) {
  FullPool pool;
  pool.allowDrops();
  const Group group;
  const std::uint32_t way = random().below(6);
  Job& first = park(pool, {.group = group.handle(), .timeout = way == 0 ? kMoment : 0});
  Job& second = park(pool);
  const auto takeOut = [&] {
    if (way == 1) first.cancel(coinFlip());
    if (way == 2) libpool_group_cancel(group.handle(), 0);
    if (way == 3) pool.shutdown();
    if (way == 4) pool.shutdownNow();
    if (way == 5) pool.resize(2, 2);
  };
  inParallel({takeOut, [&] { yield(), pool.open = true; }});
  const libpool_status_t outcome = first.get();
  if (way == 3 || way == 5) CHECK_EQ(outcome, LIBPOOL_OK);
  if (second.get() != LIBPOOL_OK) CHECK_EQ(way, 4);
  pool.settledStats();
}

WEIGHTED_SCENARIO(cancelOfATaskInLineAgainstShutdownNow, Kind::kRace, 3) {
  FullPool pool;
  Job& parked = park(pool);
  std::size_t winners = 0;
  inParallel({[&] { winners += parked.cancel(false); },
              [&] {
                const std::vector<Job*> reclaimed = pool.shutdownNow();
                winners += std::count(reclaimed.begin(), reclaimed.end(), &parked);
              }});
  CHECK_EQ(winners, 1);
  pool.open = true;
  pool.destroy();
}

WEIGHTED_SCENARIO(waiterAgainstRoomForTheTaskInLine, Kind::kRace, 3) {
  FullPool pool;
  const Group group;
  Job& parked = park(pool, {.group = group.handle()});
  const auto wait = [&] { return coinFlip() ? parked.get() : libpool_group_wait(group.handle(), LIBPOOL_FOREVER); };
  const bool roomComes = coinFlip();
  inParallel({[&] { pool.submit({.body = wait, .whenFull = LIBPOOL_WHEN_FULL_CALLER_RUNS}); },
              [&] { yield(), pool.open = roomComes; }});
  CHECK_EQ(parked.get(), LIBPOOL_OK);
  pool.open = true;
  pool.destroy();
}

}  // namespace
}  // namespace sim
