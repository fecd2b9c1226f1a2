// Cancels and interrupts, against the start and the end of their task.
#include "scenarios/races/common.h"

namespace sim {
namespace {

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

}  // namespace
}  // namespace sim
