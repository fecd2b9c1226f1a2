// Workers that park, wake, leave and are resized, against the tasks that need them.
#include <pthread.h>

#include <deque>
#include <vector>

#include "scenarios/races/common.h"

namespace sim {
namespace {

// ---- Parking and leaving ----

WEIGHTED_SCENARIO(parkAgainstWake, Kind::kRace, 3) {
  Pool pool(fixedPool(oneOrTwo()));
  for (int i = 0; i < 4; ++i) {
    pool.submit(anyTask());
    if (coinFlip()) pool.awaitJobs();
  }
  pool.awaitJobs();
  pool.settledStats();
}

WEIGHTED_SCENARIO(everyQueuedTaskWakesAWorker, Kind::kRace, 3) {
  Pool pool(fixedPool(3));
  prestart(pool);
  int arrived = 0;
  if (coinFlip()) pool.submit({});
  inParallel({[&] { submitRendezvous(pool, arrived, 2, 3); }, [&] { submitRendezvous(pool, arrived, 1, 3); }});
  pool.awaitJobs();
}

// Workers that collide over tiny tasks leave them to one. All must come back for the tasks behind.
void runTinyTasksThenRendezvous(int tinyTasks) {
  constexpr int kWorkers = 4;
  Pool pool({.core = kWorkers,
             .keepAlive = kMoment,
             .flags = random().oneIn(4) ? std::uint64_t{LIBPOOL_POOL_CORE_TIMEOUT} : 0,
             .onlyJobs = false});
  bool open = false;
  int arrived = 0;
  for (int i = 0; i < kWorkers; ++i) pool.occupyWorker(open);
  const std::vector<void*> arguments(tinyTasks);
  libpool_task_t tiny = LIBPOOL_TASK_INIT;
  tiny.run = [](void*) {};
  CHECK_EQ(libpool_submit_batch(pool.handle(), &tiny, arguments.data(), arguments.size(), nullptr), LIBPOOL_OK);
  submitRendezvous(pool, arrived, kWorkers, kWorkers);
  open = true;
  pool.awaitJobs();
}

WEIGHTED_SCENARIO(workersThatStoodAsideComeBack, Kind::kRace, 12) {
  runTinyTasksThenRendezvous(random().pick({25, 50, 80}));
}
WEIGHTED_SCENARIO(workersThatSleptAsideComeBack, Kind::kRace, 3) { runTinyTasksThenRendezvous(600); }

SCENARIO(batchWakesEnoughWorkers, Kind::kRace) {
  Pool pool(coinFlip() ? fixedPool(3) : elasticPool(3));
  prestart(pool);
  int arrived = 0;
  pool.offerBatch({.body = [&] { return ++arrived, await([&] { return arrived == 3; }), 0; }}, 3);
  pool.awaitJobs();
}

WEIGHTED_SCENARIO(wakeAgainstTimeOut, Kind::kRace, 3) {
  PoolSpec spec = elasticPool(2);
  spec.core = random().below(2);
  Pool pool(spec);
  int arrived = 0;
  for (int round = 1; round <= 2; ++round) {
    submitRendezvous(pool, arrived, 2, 2 * round);
    pool.awaitJobs();
    if (coinFlip()) sleep(spec.keepAlive);
  }
  await([&] { return liveThreads() <= 1 + static_cast<int>(spec.core); });
  CHECK_EQ(pool.settledStats().threads, spec.core);
}

WEIGHTED_SCENARIO(submitAgainstTheLastWorkerLeaving, Kind::kRace, 3) {
  PoolSpec spec = elasticPool(1);
  if (spec.queue != kStealing) spec.capacity = random().pick({0U, 8U});
  Pool pool(spec);
  const auto submitTwice = [&] {
    for (int i = 0; i < 2; ++i) {
      Job& job = pool.submit(anyTask());
      await([&] { return job.ended(); });
      if (coinFlip()) sleep(spec.keepAlive);
    }
  };
  inParallel({submitTwice, submitTwice});
  CHECK_EQ(pool.settledStats().largest_threads, 1);
}

WEIGHTED_SCENARIO(workerIsFreeOnceItsTaskIsReported, Kind::kRace, 2) {
  Pool pool({.core = random().below(2), .max = 1, .keepAlive = random().pick({kForever, kMoment}), .queue = kHandOff});
  const Group group;
  for (int i = 0; i < 3; ++i) {
    Job& job = pool.submit({.future = true, .group = group.handle()});
    const std::uint32_t how = random().below(3);
    CHECK_EQ(how == 0   ? job.get()
             : how == 1 ? libpool_group_wait(group.handle(), LIBPOOL_FOREVER)
                        : libpool_wait_idle(pool.handle(), LIBPOOL_FOREVER),
             LIBPOOL_OK);
    const libpool_stats_t stats = pool.stats();
    CHECK_EQ(stats.succeeded, i + 1);
    CHECK_EQ(stats.running, 0);
  }
}

SCENARIO(workerIsFreeOnceItsPeriodicTaskIsReported, Kind::kRace) {
  Pool pool({.core = 1, .queue = kHandOff});
  Job& job = pool.submit({.future = true, .period = kHour});
  await([&] { return job.runs() == 1; });
  job.cancel(false);
  CHECK_EQ(job.get(), LIBPOOL_CANCELLED);
  pool.submit({});
}

WEIGHTED_SCENARIO(capacityIsExactUnderContention, Kind::kRace, 2) {
  const std::uint32_t capacity = random().below(3);
  Pool pool({.core = oneOrTwo(), .max = 2, .capacity = capacity, .queue = capacity == 0 ? kHandOff : storingQueue()});
  prestart(pool);
  bool open = false;
  const auto offerThree = [&] {
    for (int i = 0; i < 3; ++i)
      pool.offer({.body = [&] { return await([&] { return open; }), 0; }, .future = coinFlip()});
  };
  inParallel({offerThree, offerThree});
  CHECK_EQ(pool.settledStats().accepted, 2 + capacity);
  open = true;
  pool.destroy();
}

SCENARIO(serialPoolKeepsOrderAcrossWorkers, Kind::kRace) {
  Pool pool({.core = 0, .max = 1, .keepAlive = random().pick<Nanos>({1, kMoment}), .flags = LIBPOOL_POOL_SERIAL});
  Plain turn;
  for (int i = 0; i < 4; ++i) {
    const auto takeTurn = [&turn, i, exits = random().oneIn(3)] {
      CHECK_EQ(turn.read(), i);
      yield();
      turn.write(i + 1);
      if (exits) pthread_exit(nullptr);
      return 0;
    };
    pool.submit({.body = takeTurn, .future = true});
    if (random().oneIn(3)) sleep(kMoment);
  }
  pool.awaitJobs();
}

SCENARIO(threadExitAgainstSubmitAndShutdown, Kind::kRace) {
  Pool pool(anyPool());
  Job& exiting = pool.submit({.body = []() -> int { pthread_exit(nullptr); }, .future = true});
  pool.submit(anyTask());
  if (coinFlip()) pool.shutdown();
  CHECK_EQ(exiting.get(), LIBPOOL_ABORTED);
  if (coinFlip()) pool.awaitJobs();
}

SCENARIO(longQueueAgainstWorkersAndCancels, Kind::kRace) {
  Pool pool(fixedPool(2));
  const auto submitMany = [&] {
    std::vector<Job*> cancellable;
    for (int i = 0; i < 300; ++i) {
      Job& job = pool.submit({.future = !random().oneIn(100)});
      if (job.spec.future) cancellable.push_back(&job);
    }
    for (Job* job : cancellable) job->cancel(false);
  };
  inParallel({submitMany, submitMany, [&] { pool.offerBatch({}, 300); }});
  pool.awaitJobs();
  pool.settledStats();
}

SCENARIO(queueKeepsOrderThroughCompaction, Kind::kRace) {
  Pool pool({.core = 1, .onlyJobs = false});
  struct Ticket {
    int number;
    int* lastRun;
  };
  constexpr int kTickets = 600;
  int lastRun = -1;
  std::deque<Ticket> tickets;
  const libpool_run_fn run = [](void* arg) {
    const Ticket& ticket = *static_cast<Ticket*>(arg);
    CHECK_EQ(++*ticket.lastRun, ticket.number);
  };
  bool open = false;
  pool.occupyWorker(open);
  for (const std::size_t opensAt = random().below(kTickets); tickets.size() < kTickets;) {
    open = tickets.size() >= opensAt;
    tickets.push_back({static_cast<int>(tickets.size()), &lastRun});
    CHECK_EQ(libpool_execute(pool.handle(), run, &tickets.back()), LIBPOOL_OK);
    if (random().oneIn(8)) pool.submit({});
    for (std::uint32_t i = random().below(6); i > 0; --i) pool.submit({.future = true}).cancel(false);
  }
  pool.destroy();
  CHECK_EQ(lastRun, kTickets - 1);
}

// ---- Resizing ----

WEIGHTED_SCENARIO(shrinkAgainstIdle, Kind::kRace, 2) {
  Pool pool(fixedPool(3));
  prestart(pool);
  inParallel({[&] { pool.resize(1, 1); }, [&] { pool.submit(anyTask()), pool.submit(anyTask()); }});
  pool.awaitJobs();
  CHECK_EQ(pool.settledStats().threads, 1);
}

SCENARIO(coreTimeOutAgainstIdle, Kind::kRace) {
  Pool pool({.core = 2, .keepAlive = kMoment});
  prestart(pool);
  const auto allowTimeOut = [](libpool_options_t& options) { options.flags |= LIBPOOL_POOL_CORE_TIMEOUT; };
  inParallel({[&] { CHECK_EQ(pool.reconfigure(allowTimeOut), LIBPOOL_OK); }, [&] { pool.submit(anyTask()); }});
  pool.awaitJobs();
  await([] { return liveThreads() == 1; });
}

WEIGHTED_SCENARIO(growAgainstSubmit, Kind::kRace, 2) {
  Pool pool(fixedPool(oneOrTwo()));
  prestart(pool);
  int arrived = 0;
  inParallel({[&] { pool.resize(1, 1), pool.resize(3, 3); }, [&] { submitRendezvous(pool, arrived, 3, 3); }});
  pool.awaitJobs();
}

}  // namespace
}  // namespace sim
