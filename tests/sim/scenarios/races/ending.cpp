// Shutdown, destroy and wait_idle, against submits and running tasks.
#include <algorithm>

#include "scenarios/races/common.h"

namespace sim {
namespace {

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
  Pool pool({.core = 2, .queue = storingQueue()});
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

}  // namespace
}  // namespace sim
