// Delays, periods and deadlines on the real clock. Only "never early" is asserted, since any machine can be late.
#include "rig.h"

namespace contract {
namespace {

bool queues(const Rig& rig, uint64_t count) {
  return eventually([&] { return rig.stats().queued == count; });
}

TEST_CASE("A delayed task runs once, and not early", "[scheduling]") {
  const Pool pool = makeFixedPool(1);
  std::vector<int64_t> times;
  const auto note = [](void* list) { static_cast<std::vector<int64_t>*>(list)->push_back(nowNs()); };
  const int64_t start = nowNs();
  Future future;
  REQUIRE(libpool_schedule(pool, note, &times, 10 * kMoment, 0, future.out()) == LIBPOOL_OK);
  REQUIRE(outcomeOf(future) == LIBPOOL_OK);
  REQUIRE(times.size() == 1);
  CHECK(times[0] - start >= 10 * kMoment);
}

TEST_CASE("A delay of zero or less is an ordinary submit", "[scheduling]") {
  Rig rig({.core_threads = 1, .queue_capacity = 1});
  rig.occupy({.delay_ns = INT64_MIN});
  rig.submit({.delay_ns = -1});
  CHECK(rig.offer(rig.job({.delay_ns = -1})) == LIBPOOL_FULL);
}

TEST_CASE("Equal delays keep submit order", "[scheduling]") {
  Rig rig;
  Ids expected;
  for (int i = 0; i < 200; ++i) expected.push_back(rig.submit({.delay_ns = kMoment}).id);
  libpool_shutdown(rig);
  must(libpool_await_termination(rig, kHangNs));
  CHECK(rig.runOrder() == expected);
}

TEST_CASE("A delayed task starts a worker in a shut-down pool that has none", "[scheduling]") {
  Rig rig({.max_threads = 1, .queue = eachQueue()});
  const Job& job = rig.submit({.delay_ns = 5 * kMoment});
  libpool_shutdown(rig);
  CHECK(job.outcome() == LIBPOOL_OK);
}

TEST_CASE("Periodic runs are never early and never overlap, and a failure ends them", "[scheduling]") {
  const uint32_t repeat =
      GENERATE(as<uint32_t>{}, LIBPOOL_REPEAT_FIXED_RATE, LIBPOOL_REPEAT_FIXED_DELAY, LIBPOOL_REPEAT_CATCH_UP);
  Rig rig({.core_threads = 3});
  int runs = 0;
  int early = 0;
  int64_t lastEnd = 0;
  int64_t due = nowNs() + kMoment;
  const Job& job = rig.submit({.delay_ns = kMoment, .period_ns = kMoment, .repeat = repeat}, [&] {
    const int64_t start = nowNs();
    early += start < due || start < lastEnd;
    if (++runs == 2) libpool_sleep(3 * kMoment);
    lastEnd = nowNs();
    due = (repeat == LIBPOOL_REPEAT_FIXED_DELAY ? lastEnd : due) + kMoment;
    return runs == 8 ? 42 : 0;
  });
  CHECK(job.outcome() == LIBPOOL_FAILED);
  CHECK(libpool_future_error(job.future) == 42);
  CHECK(runs == 8);
  CHECK(early == 0);
  CHECK(rig.stats().accepted == 1);
  CHECK(rig.stats().failed == 1);
  CHECK(isBalanced(rig.stats()));
}

TEST_CASE("A cancel from inside a run ends the series, and hooks surround each run", "[scheduling]") {
  std::atomic<int> hookCalls = 0;
  const auto hook = [&](auto&&...) { ++hookCalls; };
  Rig rig({.core_threads = 2}, {.before = hook, .after = hook});
  Job& job = rig.job({.period_ns = 1});
  job.body = [&] { return job.runs == 3 ? libpool_future_cancel(job.future, 0) : 0; };
  CHECK(rig.submit(job).outcome() == LIBPOOL_CANCELLED);
  CHECK(job.runs == 3);
  CHECK(hookCalls == 6);
}

TEST_CASE("Every result of a periodic task is destroyed, the last with its future", "[scheduling]") {
  Rig rig;
  Job& job = rig.job({.period_ns = 1});
  job.returnsItself = true;
  job.body = [&] { return job.runs == 3 ? 1 : 0; };
  CHECK(rig.submit(job).outcome() == LIBPOOL_FAILED);
  rig.destroy();
  CHECK(job.resultDestroys == 2);
  job.future.reset();
  CHECK(job.resultDestroys == 3);
}

TEST_CASE("Cancel ends a periodic task between runs", "[scheduling]") {
  Rig rig;
  const Job& job = rig.occupy({.period_ns = kHour});
  rig.drain();
  CHECK(libpool_future_cancel(job.future, 0) == 1);
  CHECK(job.poll() == LIBPOOL_CANCELLED);
  CHECK(rig.stats().delayed == 0);
}

TEST_CASE("The largest times neither overflow nor hold up a short timer", "[scheduling]") {
  Rig rig;
  const Job& never = rig.submit({.delay_ns = INT64_MAX, .timeout_ns = INT64_MAX});
  Job& once = rig.submit({.period_ns = INT64_MAX, .timeout_ns = INT64_MAX});
  once.started.wait();
  CHECK(rig.submit({.delay_ns = kMoment, .timeout_ns = INT64_MAX}).outcome() == LIBPOOL_OK);
  CHECK(never.poll() == LIBPOOL_TIMEOUT);
  CHECK(once.poll() == LIBPOOL_TIMEOUT);
  CHECK(rig.runOrder() == Ids{1, 2});
}

TEST_CASE("Due tasks grow a cached pool, and wait in a full one", "[scheduling]") {
  Rig rig({.max_threads = 2, .queue = LIBPOOL_QUEUE_HANDOFF, .when_full = LIBPOOL_WHEN_FULL_DISCARD});
  rig.occupy({.delay_ns = 1});
  rig.occupy({.delay_ns = 1});
  const Job& waiting = rig.submit({.delay_ns = 1});
  CHECK(queues(rig, 1));
  CHECK(rig.stats().threads == 2);
  rig.openGates();
  CHECK(waiting.outcome() == LIBPOOL_OK);
}

TEST_CASE("Due tasks grow a pool when they would fill its queue, and not before", "[scheduling]") {
  const uint32_t queue = eachStoringQueue();
  Rig rig({.core_threads = 1, .max_threads = 8, .queue_capacity = 4, .queue = queue});
  const auto settlesAfterHolding = [&](int jobs, uint32_t threads, uint64_t queued) {
    for (int i = 0; i < jobs; ++i) rig.submit(rig.heldJob({.delay_ns = 1}));
    return eventually(
        [&] {
          const libpool_stats_t stats = rig.stats();
          return stats.delayed == 0 && stats.threads == threads && stats.running == threads && stats.queued == queued;
        },
        kHang / 2);
  };
  REQUIRE(settlesAfterHolding(5, 1, 4));
  REQUIRE(settlesAfterHolding(2, 3, 4));
  REQUIRE(settlesAfterHolding(73, 8, 72));
}

TEST_CASE("A delayed task takes no capacity and is never a victim, even when due", "[scheduling]") {
  const uint32_t queue = eachStoringQueue();
  Rig rig({.core_threads = 1, .queue_capacity = 1, .queue = queue});
  rig.occupy();
  const Job& due = rig.submit({.delay_ns = 1});
  REQUIRE(queues(rig, 1));
  const Job& ordinary = rig.submit();
  CHECK(rig.offer(rig.job({.delay_ns = kHour})) == LIBPOOL_OK);
  CHECK(rig.offer(rig.job({.period_ns = kHour})) == LIBPOOL_OK);
  rig.submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  CHECK(ordinary.poll() == LIBPOOL_DISCARDED);
  rig.openGates();
  CHECK(due.outcome() == LIBPOOL_OK);
}

TEST_CASE("A due task takes its place in the queue like a new one", "[scheduling]") {
  const uint32_t queue = eachStoringQueue();
  const bool prioritised = queue == LIBPOOL_QUEUE_PRIORITY;
  Rig rig({.core_threads = 1, .queue = queue});
  rig.occupy();
  rig.submit();
  rig.submit({.delay_ns = 1});
  rig.submit({.delay_ns = 1, .priority = prioritised ? 1 : 0});
  REQUIRE(queues(rig, 3));
  rig.submit();
  rig.drain();
  CHECK(rig.runOrder() == (prioritised ? Ids{0, 3, 1, 2, 4} : Ids{0, 1, 2, 3, 4}));
}

TEST_CASE("Only a pool that schedules has a timer thread", "[scheduling]") {
  Rig rig({.core_threads = 1, .name = "lazy"});
  rig.occupy();
  CHECK(threadsNamed("lazy").size() == 1);
  rig.submit({.delay_ns = kHour});
  CHECK(eventually([] { return threadsNamed("lazy-timer").size() == 1; }));
}

}  // namespace
}  // namespace contract
