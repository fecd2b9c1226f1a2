// What a pool does when its threads cannot be started.
#include <array>

#include "rig.h"

namespace contract {
namespace {

TEST_CASE("With no worker and none to be had, a submit gives NO_THREAD whatever when_full says", "[thread_failures]") {
  const uint32_t policy = eachPolicy();
  const uint32_t queue = eachQueue();
  std::atomic<bool> available = false;
  Rig rig({.core_threads = GENERATE(0U, 1U), .max_threads = 2, .queue = queue, .when_full = policy},
          {.spawn = [&] { return available.load(); }});
  CHECK(rig.offer(rig.job()) == LIBPOOL_NO_THREAD);
  const libpool_stats_t stats = rig.stats();
  CHECK(stats.thread_failures == 1);
  CHECK(stats.rejected == 1);
  CHECK(stats.accepted + stats.threads + stats.largest_threads + stats.queued + stats.running == 0);
  available = true;
  CHECK(rig.submit().outcome() == LIBPOOL_OK);
}

TEST_CASE("When a thread cannot start, the next step of admission applies", "[thread_failures]") {
  std::atomic<int> spawns = 0;
  Rig rig({.core_threads = 2, .max_threads = 3, .queue_capacity = 1}, {.spawn = [&] { return ++spawns == 1; }});
  rig.occupy();
  const Job& queued = rig.submit();
  CHECK(rig.offer(rig.job()) == LIBPOOL_FULL);
  CHECK(rig.submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS}).ranHere());
  CHECK(rig.stats().thread_failures == 3);
  rig.openGates();
  CHECK(queued.outcome() == LIBPOOL_OK);
}

TEST_CASE("Without threads prestart and schedule fail, and parallel_for works alone", "[thread_failures]") {
  Rig rig({.core_threads = 2}, {.spawn = [] { return false; }});
  CHECK(libpool_prestart(rig) == LIBPOOL_NO_THREAD);
  CHECK(rig.offer(rig.job({.delay_ns = kHour})) == LIBPOOL_NO_THREAD);
  CHECK(rig.offer(rig.job({.timeout_ns = kHour})) == LIBPOOL_NO_THREAD);
  size_t covered = 0;
  CHECK(parallelFor(rig, 9, 1, [&](size_t begin, size_t end) { return covered += end - begin, 0; }) == LIBPOOL_OK);
  CHECK(covered == 9);
}

TEST_CASE("A task that falls due when no worker can start ends as NO_THREAD", "[thread_failures]") {
  std::atomic<int> spawns = 0;
  Rig rig({.max_threads = 1}, {.spawn = [&] { return ++spawns == 1; }});
  CHECK(rig.submit({.delay_ns = kMoment}).outcome() == LIBPOOL_NO_THREAD);
  CHECK(rig.stats().failed == 1);
  CHECK(isBalanced(rig.stats()));
}

TEST_CASE("A task queued behind a thread start that then fails is not stranded", "[thread_failures]") {
  Gate spawning;
  Gate mayFail;
  Rig rig({.core_threads = 1}, {.spawn = [&] { return spawning.open(), mayFail.wait(), false; }});
  const auto fateOf = [&](Job& job) { return rig.offer(job) == LIBPOOL_OK ? job.outcome() : LIBPOOL_NO_THREAD; };
  std::array<libpool_status_t, 2> fates = {};
  std::jthread first([&] { fates[0] = fateOf(rig.job()); });
  spawning.wait();
  std::jthread second = runUntilBlocked([&] { fates[1] = fateOf(rig.job()); });
  mayFail.open();
  first.join();
  second.join();
  CHECK(fates[0] == LIBPOOL_NO_THREAD);
  CHECK(fates[1] == LIBPOOL_NO_THREAD);
  CHECK(isBalanced(rig.stats()));
}

}  // namespace
}  // namespace contract
