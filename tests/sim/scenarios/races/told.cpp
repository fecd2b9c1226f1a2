// Interrupts and cancels, against the tasks, loops and groups that must not then report success.
#include "scenarios/races/common.h"

namespace sim {
namespace {

// A task with a run function, which the audit's jobs do not have. Its pool needs `onlyJobs = false`.
class RunTask {
 public:
  RunTask(const Pool& pool, std::function<void()> body, Nanos timeout = 0) : body_(std::move(body)) {
    const auto run = [](void* self) {
      static_cast<RunTask*>(self)->started = true, static_cast<RunTask*>(self)->body_();
    };
    const libpool_task_t task = {.size = sizeof task, .run = run, .arg = this, .timeout_ns = timeout};
    CHECK_EQ(libpool_submit_task(pool.handle(), &task, &future), LIBPOOL_OK);
  }
  RunTask(const RunTask&) = delete;
  RunTask& operator=(const RunTask&) = delete;
  ~RunTask() { libpool_future_release(future); }

  [[nodiscard]] libpool_status_t get() const { return libpool_future_get(future, LIBPOOL_FOREVER, nullptr); }

  libpool_future_t* future = nullptr;
  bool started = false;

 private:
  std::function<void()> body_;
};

// Asks once, in any of the three ways. A wake that stays registered, which that of a join's half must not, may set
// `told` until the task or its loop ends.
void ask(bool& told, bool inHalf) {
  const std::uint32_t way = random().below(inHalf ? 3 : 4);
  if (way == 0 && libpool_interrupted() != 0) told = true;
  if (way == 1 && libpool_sleep(kMoment) == LIBPOOL_INTERRUPTED) told = true;
  if (way >= 2) CHECK_EQ(libpool_on_interrupt(setFlag, &told), LIBPOOL_OK);
  yield();
  if (way == 2) CHECK_EQ(libpool_on_interrupt(nullptr, nullptr), LIBPOOL_OK);
}

libpool_status_t loop(const Pool& pool, std::function<void()> range) {
  const auto body = [](void* arg, std::size_t, std::size_t) { return (*static_cast<decltype(range)*>(arg))(), 0; };
  return libpool_parallel_for(pool.handle(), 3, 1, body, &range);
}

WEIGHTED_SCENARIO(runTaskSucceedsExactlyIfItWasNotTold, Kind::kRace, 5) {
  Pool pool({.core = 3, .onlyJobs = false});
  bool told = false;
  const std::uint32_t where = random().below(3);
  const Body asks = [&] { return ask(told, where == 2), 0; };
  const std::uint32_t cause = random().below(3);
  const RunTask task(
      pool, [&] { return where == 0   ? asks()
                         : where == 1 ? loop(pool, asks)
                                      : pool.joinTree(3, asks); },
      cause == 0 ? kMoment : 0);
  if (coinFlip()) await([&] { return task.started || cause == 0; });
  if (cause == 1) libpool_future_cancel(task.future, 1);
  if (cause == 2) libpool_shutdown_now(pool.handle(), nullptr, nullptr);
  const libpool_status_t stopped = cause == 0 ? LIBPOOL_EXPIRED : LIBPOOL_CANCELLED;
  const libpool_status_t outcome = task.get();
  CHECK_EQ(outcome, task.started && !told ? LIBPOOL_OK : stopped);
}

WEIGHTED_SCENARIO(interruptAgainstTheRangesOfALoop, Kind::kRace, 5) {
  Pool pool({.core = 1 + random().below(3), .onlyJobs = false});
  Pool other(fixedPool(3));
  const Pool& loopsPool = coinFlip() ? pool : other;
  const bool nested = random().oneIn(4);
  const auto range = [&] { nested ? loop(pool, waitUntilTold) : waitUntilTold(); };
  const std::uint32_t cause = random().below(3);
  const RunTask task(
      pool, [&] { loop(loopsPool, range), sleepUntilInterrupted(); }, cause == 0 ? kMoment : 0);
  if (cause == 1) libpool_future_cancel(task.future, 1);
  if (cause == 2) libpool_shutdown_now(pool.handle(), nullptr, nullptr);
  CHECK_EQ(task.get(), cause == 0 ? LIBPOOL_EXPIRED : LIBPOOL_CANCELLED);
}

WEIGHTED_SCENARIO(shutdownNowAgainstTheRangesOfAHostsLoop, Kind::kRace, 2) {
  Pool pool(coinFlip() ? fixedPool(3) : anyPool());
  inParallel({[&] {
                CHECK(isOneOf(loop(pool, waitUntilTold), {LIBPOOL_OK, LIBPOOL_SHUT_DOWN}));
              },
              [&] { pool.shutdownNow(); }});
}

WEIGHTED_SCENARIO(groupSucceedsExactlyIfItsWalkWasWhole, Kind::kRace, 3) {
  constexpr int kNodes = 4;
  Pool pool(coinFlip() ? anyPool() : blockingPool());
  pool.allowDrops();
  const Group group;
  int visited = 0;
  const Body visit = [&] {
    if (++visited < kNodes) pool.offer({.body = visit, .group = group.handle()});
    return 0;
  };
  pool.submit({.body = visit, .group = group.handle()});
  const auto wait = [&] {
    const libpool_status_t outcome = libpool_group_wait(group.handle(), LIBPOOL_FOREVER);
    CHECK_EQ(outcome, visited == kNodes ? LIBPOOL_OK : LIBPOOL_CANCELLED);
  };
  inParallel({wait, [&] { libpool_group_cancel(group.handle(), 0); }});
}

// ---- The first of many ----

WEIGHTED_SCENARIO(waitForTheFirstLeavesMembersToFreeWorkers, Kind::kRace, 3) {
  Pool pool(coinFlip() ? fixedPool(3) : elasticPool(3));
  pool.allowDrops();
  if (coinFlip()) prestart(pool);
  const Group group(LIBPOOL_GROUP_COLLECT);
  const auto invokeAny = [&] {
    const bool quickFirst = coinFlip();
    if (quickFirst) pool.submit({.group = group.handle()});
    pool.submit({.body = sleepUntilInterrupted, .group = group.handle()});
    if (!quickFirst) pool.submit({.group = group.handle()});
    takeNext(group);
    libpool_group_cancel(group.handle(), 1);
    return 0;
  };
  CHECK_EQ(pool.submit({.body = invokeAny, .future = true}).get(), LIBPOOL_OK);
}

WEIGHTED_SCENARIO(waitForTheFirstRunsAMemberOnceTheFreeWorkerIsLost, Kind::kRace, 4) {
  const PoolSpec spec = fixedPool(2);
  Pool pool(spec);
  prestart(pool);
  const Group group(LIBPOOL_GROUP_COLLECT);
  bool collected = false;
  const auto collect = [&] {
    pool.submit({.group = group.handle()});
    takeNext(group);
    collected = true;
    return 0;
  };
  Job& waiter = pool.submit({.body = collect, .future = true});
  await([&] { return waiter.runs() == 1; });
  if (coinFlip()) {
    const std::int32_t priority = spec.queue == LIBPOOL_QUEUE_PRIORITY ? 1 : 0;
    pool.submit({.body = [&] { return await([&] { return collected; }), 0; }, .priority = priority});
  } else {
    pool.resize(1, 1);
  }
  CHECK_EQ(waiter.get(), LIBPOOL_OK);
}

}  // namespace
}  // namespace sim
