// libpool_join, against thieves, sleeping workers, interrupts and the end of its pool or its thread.
#include <absl/cleanup/cleanup.h>
#include <pthread.h>

#include <stdexcept>

#include "scenarios/races/common.h"

namespace sim {
namespace {

PoolSpec anyKindOfPool(std::uint32_t threads) {
  PoolSpec spec = coinFlip() ? fixedPool(threads) : elasticPool(threads);
  if (random().oneIn(6)) spec.queue = kHandOff;
  return spec;
}

// A pool, and the seed's choice of where to join from: the host, or a task. Either has `helpers` workers to offer to.
struct Caller {
  explicit Caller(std::uint32_t helpers) : pool(anyKindOfPool(helpers + (inTask ? 1 : 0))) {
    if (coinFlip()) prestart(pool);
  }

  void call(const std::function<void()>& body) {
    if (!inTask) return body();
    Job& job = pool.offer({.body = [&] { return body(), 0; }, .future = true, .whenFull = LIBPOOL_WHEN_FULL_BLOCK});
    if (job.accepted()) job.get();
  }

  const bool inTask = coinFlip();
  Pool pool;
};

int pass() { return 0; }

// After these, the lock of this thread's deque may be biased to it.
void warmUp(Pool& pool) {
  for (std::uint32_t joins = random().pick({0U, 2U, 6U}); joins > 0; --joins) pool.join(pass, pass);
}

WEIGHTED_SCENARIO(joinAgainstSteal, Kind::kRace, 6) {
  Caller caller(oneOrTwo());
  caller.call([&] { warmUp(caller.pool), CHECK_EQ(caller.pool.joinTree(6, pass), LIBPOOL_OK); });
  caller.pool.settledStats();
}

WEIGHTED_SCENARIO(joinsOfSeveralThreadsAgainstEachOther, Kind::kRace, 4) {
  Caller caller(oneOrTwo());
  const auto call = [&] { CHECK_EQ(caller.pool.joinTree(3, pass), LIBPOOL_OK), warmUp(caller.pool); };
  inParallel({call, call,
              [&] { caller.pool.submit({.body = [&] { return call(), 0; }, .whenFull = LIBPOOL_WHEN_FULL_BLOCK}); }});
  caller.pool.awaitJobs();
}

// The leaves end only once all run together. So each offer must reach a worker, or a caller that waits for its second.
WEIGHTED_SCENARIO(offerAgainstAThreadGoingToSleep, Kind::kRace, 10) {
  const int leaves = 2 + static_cast<int>(random().below(2));
  Caller caller(leaves - 1);
  caller.call([&] {
    if (coinFlip()) sleep(kMoment);
    if (coinFlip()) warmUp(caller.pool);
    int arrived = 0;
    caller.pool.joinTree(leaves, [&] { return ++arrived, await([&] { return arrived == leaves; }), 0; });
  });
}

WEIGHTED_SCENARIO(offerBeneathAStolenHalfAgainstItsWaiterGoingToSleep, Kind::kRace, 6) {
  Caller caller(1);
  Pool& pool = caller.pool;
  caller.call([&] {
    bool stolen = false;
    bool helped = false;
    const Body second = [&] {
      stolen = true;
      if (coinFlip()) warmUp(pool);
      return pool.join([&] { return await([&] { return helped; }), 0; }, [&] { return helped = true, 0; });
    };
    CHECK_EQ(pool.join([&] { return await([&] { return stolen; }), 0; }, second), LIBPOOL_OK);
  });
}

// Taking back forks that were all stolen is the one long run of uses of a lock that calls for nobody. It must not bias
// the lock while the thread that stole them sleeps, be that a worker or a caller that waits for its second.
WEIGHTED_SCENARIO(offerAfterARunOfStolenForksWakesTheirThief, Kind::kRace, 2) {
  Caller caller(1);
  Pool& pool = caller.pool;
  const auto joinApart = [&](const Body& first, const Body& second) {
    bool stolen = false;
    return pool.join([&] { return await([&] { return stolen; }), first(); }, [&] { return stolen = true, second(); });
  };
  const std::function<int(int)> nest = [&](int levels) {
    return levels == 0 ? (sleep(kMoment), 0) : joinApart([&] { return nest(levels - 1); }, pass);
  };
  const Body nestThenOffer = [&] { return nest(5), joinApart(pass, pass); };
  caller.call([&] { coinFlip() ? joinApart(nestThenOffer, pass) : joinApart(pass, nestThenOffer); });
}

// The only worker waits for the half that the host has taken from it, and so can neither make room nor run a task.
SCENARIO(halfThatTheHostHelpsWithDoesNotWaitForTheWorker, Kind::kRace) {
  Pool pool(blockingPool());
  bool stolen = false;
  bool helping = false;
  const Body submitAndWait = [&] {
    helping = true;
    pool.submit({});
    return pool.submit({.future = true}).get() + pool.submit({.future = true, .delay = kMoment}).get();
  };
  const Body second = [&] {
    return stolen = true, pool.join([&] { return await([&] { return helping; }), 0; }, submitAndWait);
  };
  CHECK_EQ(pool.join([&] { return await([&] { return stolen; }), 0; }, second), LIBPOOL_OK);
}

WEIGHTED_SCENARIO(waitingCallerRunsOnlyWhatWasForkedBeneathItsJoin, Kind::kRace, 5) {
  Pool pool(fixedPool(2));
  ThreadId waiter = -1;
  const Body stranger = [&] { return CHECK(currentThread() != waiter), 0; };
  const auto wait = [&] {
    waiter = currentThread();
    pool.join(pass, [&] { return pool.submit({.body = stranger}), pool.joinTree(2, pass); });
    waiter = -1;
  };
  // The sibling's halves are offered in the same tree of joins, but not beneath the join that waits.
  const Body sibling = [&] { return pool.joinTree(3, stranger); };
  inParallel({[&] { pool.join([&] { return wait(), 0; }, sibling); }, [&] { sibling(); }});
  pool.awaitJobs();
}

WEIGHTED_SCENARIO(interruptAgainstTheHalvesOfAJoin, Kind::kRace, 6) {
  Pool pool(fixedPool(1 + random().below(3)));
  Pool other(fixedPool(2));
  Pool& joinsPool = coinFlip() ? pool : other;
  const std::uint32_t cause = random().below(3);
  const auto body = [&] { return warmUp(joinsPool), joinsPool.joinTree(3, waitUntilTold); };
  Job& job = pool.submit({.body = body, .future = true, .timeout = cause == 0 ? kMoment : 0});
  if (coinFlip()) await([&] { return job.runs() == 1 || job.ended(); });
  if (cause == 1) job.cancel(true);
  if (cause == 2) pool.shutdownNow();
  CHECK_EQ(job.get(), cause == 0 ? LIBPOOL_EXPIRED : LIBPOOL_CANCELLED);
}

WEIGHTED_SCENARIO(shutdownAgainstAJoin, Kind::kRace, 5) {
  Caller caller(oneOrTwo());
  const bool interrupts = coinFlip();
  const auto call = [&] {
    warmUp(caller.pool);
    CHECK_EQ(caller.pool.joinTree(3, interrupts ? waitUntilTold : pass), interrupts ? LIBPOOL_FAILED : LIBPOOL_OK);
  };
  inParallel(
      {[&] { caller.call(call); }, [&] { interrupts ? void(caller.pool.shutdownNow()) : caller.pool.shutdown(); }});
  caller.pool.awaitTermination();
}

WEIGHTED_SCENARIO(shrinkAgainstAJoin, Kind::kRace, 3) {
  Caller caller(2);
  inParallel({[&] { caller.call([&] { caller.pool.joinTree(5, pass); }); }, [&] { caller.pool.resize(1, 1); }});
  CHECK(caller.pool.settledStats().threads <= 1);
}

// The caller's frame holds what second uses, so the caller must wait for it even while its thread is ending.
WEIGHTED_SCENARIO(escapeFromAHalfAgainstTheOther, Kind::kRace, 6) {
  Caller caller(oneOrTwo());
  const bool exits = coinFlip();
  std::uint32_t leavesBeforeEscape = random().below(4);
  int inside = 0;
  const Body leaf = [&] {
    ++inside, yield(), --inside;
    if (leavesBeforeEscape-- != 0) return 0;
    exits ? pthread_exit(nullptr) : throw std::runtime_error("thrown by a half");
    return 0;
  };
  bool over = false;
  const auto call = [&] {
    const absl::Cleanup leave = [&] { CHECK_EQ(inside, 0), over = true; };
    CHECK(caller.pool.joinTree(4, [&] { return CHECK(!over), leaf(); }) != LIBPOOL_OK);
  };
  inParallel({[&] { caller.call(call); }});
  caller.pool.settledStats();
  CHECK_EQ(caller.pool.joinTree(3, pass), LIBPOOL_OK);
}

}  // namespace
}  // namespace sim
