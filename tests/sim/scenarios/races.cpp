// Each scenario aims two or three calls at one another. The audit in pool.h and the machine's own checks apply to all.
#include <pthread.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "scenarios/pool.h"

namespace sim {
namespace {

std::uint32_t oneOrTwo() { return 1 + random().below(2); }

PoolSpec fixedPool(std::uint32_t threads) { return {.core = threads, .queue = storingQueue()}; }

// Its workers leave as soon as they can.
PoolSpec elasticPool(std::uint32_t max) {
  return {.core = 0, .max = max, .keepAlive = random().pick<Nanos>({1, kMoment}), .queue = storingQueue()};
}

PoolSpec anyPool() { return coinFlip() ? fixedPool(oneOrTwo()) : elasticPool(oneOrTwo()); }

// One worker, and room for one task or none.
PoolSpec blockingPool() {
  if (random().oneIn(3)) return {.queue = kHandOff, .whenFull = LIBPOOL_WHEN_FULL_BLOCK};
  return {.capacity = 1, .queue = storingQueue(), .whenFull = LIBPOOL_WHEN_FULL_BLOCK};
}

void fill(Pool& pool) {
  while (pool.offer({.future = true, .whenFull = LIBPOOL_WHEN_FULL_REJECT}).accepted()) {
  }
}

TaskSpec anyTask() { return {.future = coinFlip()}; }

void prestart(Pool& pool) {
  CHECK_EQ(libpool_prestart(pool.handle()), LIBPOOL_OK);
  if (coinFlip()) settle();
}

void shutDownEitherWay(Pool& pool) {
  if (coinFlip()) {
    pool.shutdown();
  } else {
    pool.shutdownNow();
  }
}

// Submits tasks that end only once all of them are running together.
void submitRendezvous(Pool& pool, int& arrived, int tasks, int party, Nanos delay = 0) {
  const auto meet = [&arrived, party] {
    ++arrived;
    await([&] { return arrived >= party; });
    return 0;
  };
  for (int i = 0; i < tasks; ++i) pool.submit({.body = meet, .future = coinFlip(), .delay = delay});
}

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
  spec.capacity = random().pick({0U, 8U});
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

// ---- Shutdown and destroy ----

WEIGHTED_SCENARIO(submitAgainstShutdown, Kind::kRace, 3) {
  Pool pool(anyPool());
  if (coinFlip()) prestart(pool);
  const auto offerTwo = [&] {
    for (int i = 0; i < 2; ++i) CHECK(isOneOf(*pool.offer(anyTask()).submitted, {LIBPOOL_OK, LIBPOOL_SHUT_DOWN}));
  };
  const auto shutDown = [&] {
    shutDownEitherWay(pool);
    CHECK_EQ(*pool.offer({}).submitted, LIBPOOL_SHUT_DOWN);
    pool.awaitTermination();
  };
  inParallel({offerTwo, offerTwo, shutDown});
  CHECK_EQ(pool.settledStats().threads, 0);
}

WEIGHTED_SCENARIO(shutdownNowAgainstStart, Kind::kRace, 2) {
  Pool pool(anyPool());
  if (coinFlip()) prestart(pool);
  for (int i = 0; i < 3; ++i) pool.submit({.body = sleepUntilInterrupted, .future = coinFlip()});
  inParallel({[&] { pool.shutdownNow(); }, [&] { shutDownEitherWay(pool); }});
  pool.awaitTermination();
}

SCENARIO(noTaskStartsBehindOneThatWasHandedBack, Kind::kRace) {
  Pool pool(fixedPool(2));
  for (int i = 0; i < 6; ++i) pool.submit({});
  pool.shutdownNow();
  pool.awaitTermination();
  CHECK(std::is_partitioned(pool.jobs().begin(), pool.jobs().end(), [](const Job& job) { return job.runs() == 1; }));
}

SCENARIO(callerRunsAgainstShutdown, Kind::kRace) {
  Pool pool({.queue = kHandOff, .whenFull = LIBPOOL_WHEN_FULL_CALLER_RUNS});
  const auto offer = [&] { pool.offer({.body = sleepUntilInterrupted, .future = coinFlip()}); };
  inParallel({offer, offer, [&] { pool.shutdownNow(), pool.awaitTermination(); }});
}

WEIGHTED_SCENARIO(destroyAgainstTasksThatSubmit, Kind::kRace, 2) {
  Pool pool(anyPool());
  const Body child = [&] { return pool.submit(anyTask()), 0; };
  Job& parent = pool.submit({.body = [&] { return pool.submit({.body = child}), 0; }, .future = true});
  parent.onDone([&] { pool.submit({}); });
  pool.destroy();
  CHECK_EQ(pool.jobs().size(), 4);
  CHECK_EQ(liveThreads(), 1);
}

WEIGHTED_SCENARIO(poolDestroysItself, Kind::kRace, 2) {
  Pool pool(anyPool());
  bool handedOver = false;
  const auto destroy = [&] {
    await([&] { return handedOver; });
    pool.destroyFromInside();
  };
  if (coinFlip()) pool.submit({.delay = kHour});
  const bool fromTask = coinFlip();
  Job& job = pool.submit(
      {.body = [&] { return fromTask ? destroy() : await([&] { return handedOver; }), 0; }, .future = true});
  if (!fromTask) job.onDone(destroy);
  pool.submit(anyTask());
  handedOver = true;
  pool.awaitSelfDestruction();
}

SCENARIO(poolDestroysItselfFromACancellersCallback, Kind::kRace) {
  Pool pool(anyPool());
  pool.submit(anyTask());
  Job& job = pool.submit({.future = true, .delay = kHour});
  if (coinFlip()) {
    job.onDone([&] { pool.destroyFromInside(); });
  } else {
    job.whenDisposed = [&] { pool.destroyFromInside(); };
  }
  CHECK(job.cancel(false));
  pool.awaitSelfDestruction();
}

SCENARIO(poolDestroysItselfWhenTerminated, Kind::kRace) {
  Pool pool(anyPool());
  pool.whenTerminated = [&] { pool.destroyFromInside(); };
  bool submitted = false;
  pool.submit({.body = [&] { return await([&] { return submitted; }), pool.shutdown(), 0; }});
  pool.submit({.delay = coinFlip() ? kMoment : 0});
  submitted = true;
  pool.awaitSelfDestruction();
}

SCENARIO(poolIsDestroyedByAThreadLocalDestructor, Kind::kRace) {
  PoolSpec spec = elasticPool(2);
  spec.mayUseFactory = false;  // the library cannot tell what a custom thread does once it has left
  Pool pool(spec);
  bool handedOver = false;
  const auto destroy = [&] {
    await([&] { return handedOver; });
    pool.destroyFromInside();
  };
  pool.submit({.body = [&] { return atThreadExit(destroy), 0; }});
  pool.submit({.delay = coinFlip() ? kMoment : 0});
  if (coinFlip()) pool.shutdown();
  handedOver = true;
  pool.awaitSelfDestruction();
}

WEIGHTED_SCENARIO(waitIdleAgainstTheLastTask, Kind::kRace, 2) {
  Pool pool(anyPool());
  Job& first = pool.submit({.body = [&] { return pool.submit(anyTask()), 0; }});
  Job& second = pool.submit({.future = true});
  const auto waitIdle = [&] {
    CHECK_EQ(libpool_wait_idle(pool.handle(), LIBPOOL_FOREVER), LIBPOOL_OK);
    CHECK(first.ended());
    for (Job& job : pool.jobs()) CHECK_EQ(job.data.read(), kDisposed);
  };
  inParallel({waitIdle, waitIdle, [&] { coinFlip() && second.cancel(false); }});
}

// ---- Cancel and interrupt ----

WEIGHTED_SCENARIO(cancelAgainstStart, Kind::kRace, 3) {
  Pool pool(anyPool());
  pool.submit(anyTask());
  Job& job = pool.submit({.body = sleepUntilInterrupted, .future = true});
  pool.submit({.body = [] { return CHECK(!libpool_interrupted()), 0; }, .future = coinFlip()});
  int winners = 0;
  inParallel({[&] { winners += job.cancel(true); }, [&] { winners += job.cancel(false); }});
  CHECK_EQ(job.get(), LIBPOOL_CANCELLED);
  CHECK_EQ(winners + job.runs(), 1);
  pool.awaitJobs();
  CHECK_EQ(pool.settledStats().cancelled, 1);
}

WEIGHTED_SCENARIO(cancelAgainstDestroy, Kind::kRace, 3) {
  Pool pool(anyPool());
  pool.submit(anyTask());
  Job& job = pool.submit({.future = true,
                          .delay = random().pick<Nanos>({0, 0, kMoment, kHour}),
                          .period = random().oneIn(4) ? kMoment : 0});
  const auto destroy = [&] {
    if (coinFlip()) shutDownEitherWay(pool);
    pool.destroy();
  };
  inParallel({[&] { job.cancel(coinFlip()); }, destroy});
}

SCENARIO(interruptAgainstTheEndOfItsTask, Kind::kRace) {
  Pool pool(fixedPool(1));
  Job& job = pool.submit({.future = true, .timeout = coinFlip() ? kMoment : 0});
  Job& next = pool.submit({.body = sleepFor(2 * kMoment), .future = true});
  job.cancel(true);
  CHECK_EQ(next.get(), LIBPOOL_OK);
}

WEIGHTED_SCENARIO(interruptAgainstItsWakeCallback, Kind::kRace, 2) {
  Pool pool(fixedPool(1));
  Plain wakes;
  const libpool_run_fn wake = [](void* counter) {
    yield();
    auto& count = *static_cast<Plain*>(counter);
    count.write(count.read() + 1);
  };
  const auto body = [&] {
    CHECK_EQ(libpool_on_interrupt(wake, &wakes), LIBPOOL_OK);
    if (coinFlip()) sleepUntilInterrupted();
    if (coinFlip()) return 0;
    CHECK_EQ(libpool_on_interrupt(nullptr, nullptr), LIBPOOL_OK);
    CHECK(wakes.read() <= 1);
    return 0;
  };
  Job& job = pool.submit({.body = body, .future = coinFlip()});
  job.whenDisposed = [&] { CHECK(wakes.read() <= 1); };
  inParallel({[&] { job.spec.future&& job.cancel(true); }, [&] { pool.shutdownNow(); }});
  pool.awaitTermination();
}

SCENARIO(wakeCallbackIsNeverMissed, Kind::kRace) {
  Pool pool(fixedPool(1));
  bool woken = false;
  const auto body = [&] {
    CHECK_EQ(libpool_on_interrupt([](void* flag) { *static_cast<bool*>(flag) = true; }, &woken), LIBPOOL_OK);
    await([&] { return woken; });
    return 1;
  };
  Job& job = pool.submit({.body = body, .future = coinFlip()});
  if (job.spec.future && coinFlip()) {
    job.cancel(true);
  } else {
    pool.shutdownNow();
  }
  pool.awaitJobs();
}

// ---- Futures and groups ----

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
  const auto useThenRelease = [&] {
    if (coinFlip()) CHECK_EQ(libpool_future_get(future, LIBPOOL_FOREVER, nullptr), LIBPOOL_OK);
    CHECK(libpool_future_arg(future) == &job);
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
      Job& job = *static_cast<Job*>(libpool_future_arg(future));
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

// ---- Helping ----

WEIGHTED_SCENARIO(helpingAgainstWorkersAndCancel, Kind::kRace, 3) {
  Pool pool(anyPool());
  const Group group;
  const auto parent = [&] {
    Job& first = pool.submit({.future = true, .group = group.handle()});
    Job& second = pool.submit({.future = true, .group = group.handle()});
    if (coinFlip()) libpool_group_wait(group.handle(), LIBPOOL_FOREVER);
    CHECK(isOneOf(second.get(), {LIBPOOL_OK, LIBPOOL_CANCELLED}));
    CHECK_EQ(first.get(), LIBPOOL_OK);
    return 0;
  };
  Job& outer = pool.submit({.body = parent, .future = true});
  await([&] { return pool.jobs().size() == 3 && pool.jobs().back().accepted(); });
  if (coinFlip()) pool.jobs().back().cancel(true);
  CHECK_EQ(outer.get(), LIBPOOL_OK);
  pool.settledStats();
}

SCENARIO(helperRunsMembersThatArriveLate, Kind::kRace) {
  Pool pool(fixedPool(1));
  Pool other(fixedPool(1));
  const Group group;
  const auto addMember = [&] { return pool.submit({.group = group.handle(), .delay = coinFlip() ? kMoment : 0}), 0; };
  const auto parent = [&] {
    other.submit({.body = addMember, .group = group.handle()});
    return libpool_group_wait(group.handle(), LIBPOOL_FOREVER);
  };
  CHECK_EQ(pool.submit({.body = parent, .future = true}).get(), LIBPOOL_OK);
}

SCENARIO(helperRunsATaskThatFallsDue, Kind::kRace) {
  Pool pool(fixedPool(1));
  const auto parent = [&] { return pool.submit({.future = true, .delay = kMoment}).get(); };
  CHECK_EQ(pool.submit({.body = parent, .future = true}).get(), LIBPOOL_OK);
}

SCENARIO(shutdownNowReachesNestedTasks, Kind::kRace) {
  Pool pool(fixedPool(oneOrTwo()));
  const auto parent = [&] {
    Job& child = pool.offer({.body = sleepUntilInterrupted, .future = true});
    if (child.accepted()) CHECK_EQ(child.get(), LIBPOOL_CANCELLED);
    return sleepUntilInterrupted();
  };
  pool.submit({.body = parent, .future = coinFlip()});
  pool.shutdownNow();
  pool.awaitTermination();
}

WEIGHTED_SCENARIO(parallelForAgainstWorkersAndShutdown, Kind::kRace, 2) {
  Pool pool(anyPool());
  if (coinFlip()) prestart(pool);
  inParallel({[&] { pool.parallelFor(5); }, [&] { coinFlip() ? shutDownEitherWay(pool) : pool.parallelFor(2); }});
  if (coinFlip()) pool.settledStats();
}

SCENARIO(failedParallelForWaitsForItsOtherCalls, Kind::kRace) {
  Pool pool(fixedPool(3));
  prestart(pool);
  int inside = 0;
  const auto body = [](void* counter, std::size_t begin, std::size_t) {
    ++*static_cast<int*>(counter);
    yield();
    --*static_cast<int*>(counter);
    return begin == 2 ? 1 : 0;
  };
  CHECK_EQ(libpool_parallel_for(pool.handle(), 8, 1, body, &inside), LIBPOOL_FAILED);
  CHECK_EQ(inside, 0);
}

// ---- Full pools ----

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

// ---- Timers ----

WEIGHTED_SCENARIO(earlierTimerAgainstTheTimerThreadsSleep, Kind::kRace, 2) {
  Pool pool(anyPool());
  const auto schedule = [&] {
    pool.submit({.delay = kHour});
    CHECK_EQ(pool.submit({.future = true, .delay = kMoment}).get(), LIBPOOL_OK);
  };
  inParallel({schedule, schedule});
  CHECK_EQ(pool.settledStats().delayed, 2);
}

WEIGHTED_SCENARIO(cancelAgainstFallingDue, Kind::kRace, 3) {
  Pool pool(anyPool());
  Job& job = pool.submit({.future = true,
                          .delay = kMoment,
                          .period = coinFlip() ? kMoment : 0,
                          .timeout = random().pick({Nanos{0}, kMoment, 2 * kMoment})});
  sleep(oneOrTwo() * kMoment);
  job.cancel(coinFlip());
  const int runs = job.runs();
  job.get();
  CHECK(job.runs() <= runs + 1);
  pool.settledStats();
}

WEIGHTED_SCENARIO(shutdownAgainstFallingDue, Kind::kRace, 3) {
  Pool pool(anyPool());
  Job& once = pool.submit({.future = true, .delay = kMoment});
  Job& periodic =
      pool.submit({.future = true, .delay = coinFlip() ? kMoment : 0, .period = random().pick({kMoment, kHour})});
  const bool orderly = coinFlip();
  const auto shutDown = [&] {
    if (coinFlip()) sleep(kMoment);
    orderly ? pool.shutdown() : void(pool.shutdownNow());
  };
  inParallel({shutDown, [&] { pool.offer({.delay = kMoment, .period = coinFlip() ? kHour : 0}); }});
  pool.awaitTermination();
  if (orderly) CHECK_EQ(once.get(0), LIBPOOL_OK);
  CHECK_EQ(periodic.get(0), LIBPOOL_CANCELLED);
  pool.settledStats();
}

WEIGHTED_SCENARIO(destroyAgainstTimers, Kind::kRace, 2) {
  Pool pool(anyPool());
  pool.submit({.body = [&] { return pool.offer({.delay = kHour}), 0; }, .delay = coinFlip() ? kMoment : 0});
  pool.submit({.period = random().pick({kMoment, kHour})});
  pool.submit({.body = sleepUntilInterrupted, .timeout = kMoment});
  if (coinFlip()) sleep(kMoment);
  pool.destroy();
  CHECK_EQ(liveThreads(), 1);
}

SCENARIO(dueTasksWakeEnoughWorkers, Kind::kRace) {
  Pool pool(coinFlip() ? fixedPool(3) : PoolSpec{.core = 0, .max = 3, .keepAlive = kMoment, .queue = kHandOff});
  prestart(pool);
  pool.submit({});
  int arrived = 0;
  submitRendezvous(pool, arrived, 3, 3, kMoment);
  pool.awaitJobs();
}

}  // namespace
}  // namespace sim
