// libpool_parallel_for.
#include <algorithm>
#include <stdexcept>

#include "rig.h"

namespace contract {
namespace {

using Range = std::pair<size_t, size_t>;

// Whether the calls that parallel_for makes tile [0, count).
bool coversExactly(libpool_t* pool, size_t count, size_t grain) {
  std::mutex mutex;
  std::vector<Range> ranges;
  must(parallelFor(pool, count, grain, [&](size_t begin, size_t end) {
    const std::lock_guard lock(mutex);
    ranges.emplace_back(begin, end);
    return 0;
  }));
  std::sort(ranges.begin(), ranges.end());
  size_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != covered || end <= begin || (grain != 0 && end - begin > grain)) return false;
    covered = end;
  }
  return covered == count;
}

TEST_CASE("parallel_for covers the range once, in pieces within the grain", "[loops]") {
  const uint32_t queue = eachQueue();
  const Rig rig({.core_threads = 3, .queue = queue});
  const Range cases[] = {{0, 0},
                         {0, 5},
                         {1, 0},
                         {1, 5},
                         {10, 3},
                         {1000, 1},
                         {100003, 0},
                         {7, SIZE_MAX},
                         {SIZE_MAX, 0},
                         {SIZE_MAX, SIZE_MAX},
                         {SIZE_MAX, SIZE_MAX / 2},
                         {SIZE_MAX, SIZE_MAX - 1}};
  for (const Range& range : cases) CHECK(coversExactly(rig, range.first, range.second));
}

TEST_CASE("parallel_for uses the caller and several workers at once", "[loops]") {
  const uint32_t queue = eachQueue();
  const Rig rig({.core_threads = 3, .queue = queue});
  if (GENERATE(false, true)) must(libpool_prestart(rig));
  Latch everyone(3);
  std::atomic<int> onCaller = 0;
  CHECK(parallelFor(rig, 3, 1, [&](size_t, size_t) {
          onCaller += libpool_worker_index() == -1;
          everyone.arriveAndWait();
          return 0;
        }) == LIBPOOL_OK);
  CHECK(onCaller == 1);
}

TEST_CASE("In every range the current pool is the loop's", "[loops]") {
  const Rig rig({.core_threads = 3});
  Rig other;
  Latch everyone(3);
  const Body loop = [&] {
    const libpool_t* const before = libpool_current();
    const auto body = [&](size_t, size_t) { return everyone.arriveAndWait(), libpool_current() == rig ? 0 : 1; };
    return parallelFor(rig, 3, 1, body) == LIBPOOL_OK && libpool_current() == before;
  };
  CHECK((GENERATE(false, true) ? other.inTask(loop) : loop()) == 1);
}

TEST_CASE("parallel_for is never refused for a full pool, and disturbs nothing in it", "[loops]") {
  const uint32_t policy = eachPolicy();
  std::atomic<int> fullCalls = 0;
  Rig rig({.core_threads = 1, .queue_capacity = 2, .when_full = policy}, {.full = [&](auto&) { return fullCalls++; }});
  rig.occupy();
  for (int queued = 0; queued < 2; ++queued) {
    CHECK(coversExactly(rig, 100, 1));
    rig.submit();
  }
  CHECK(coversExactly(rig, 100, 1));
  CHECK(rig.stats().queued == 2);
  CHECK(fullCalls == 0);
}

TEST_CASE("parallel_for has no task hooks or counters", "[loops]") {
  std::atomic<int> hookCalls = 0;
  const auto hook = [&](auto&&...) { ++hookCalls; };
  Rig rig({.core_threads = 3}, {.before = hook, .after = hook});
  Latch everyone(3);
  std::atomic<uint64_t> counted = 0;
  const auto addCounters = [&] {
    const libpool_stats_t stats = rig.stats();
    counted += stats.accepted + stats.succeeded + stats.running + stats.queued + stats.cancelled + stats.caller_ran;
  };
  Latch everyoneLooked(3);
  must(parallelFor(rig, 3, 1, [&](size_t, size_t) {
    return everyone.arriveAndWait(), addCounters(), everyoneLooked.arriveAndWait(), 0;
  }));
  rig.drain();
  addCounters();
  CHECK(counted == 0);
  CHECK(hookCalls == 0);
}

TEST_CASE("parallel_for on a serial pool uses the caller alone", "[loops]") {
  const Rig rig(kSerial);
  must(libpool_prestart(rig));
  CHECK(parallelFor(rig, 20, 1, [](size_t, size_t) { return libpool_sleep(100'000), libpool_worker_index() + 1; }) ==
        LIBPOOL_OK);
}

TEST_CASE("A failure or a throw stops parallel_for, which returns when no call is left", "[loops]") {
  const bool throws = GENERATE(false, true);
  const bool onCaller = GENERATE(false, true);
  const Rig rig;
  Latch both(2);
  std::atomic<int> inside = 0;
  const libpool_status_t status = parallelFor(rig, SIZE_MAX, 1, [&](size_t, size_t) {
    if ((libpool_worker_index() == -1) != onCaller) {
      return ++inside, both.arriveAndWait(), libpool_sleep(kMoment), --inside;
    }
    both.arriveAndWait();
    return throws ? throw std::runtime_error("stop") : 1;
  });
  CHECK(status == (throws ? LIBPOOL_ABORTED : LIBPOOL_FAILED));
  CHECK(inside == 0);
}

TEST_CASE("parallel_for nests in itself and in tasks", "[loops]") {
  Rig rig({.core_threads = GENERATE(1U, 3U)});
  CHECK(rig.inTask([&] {
    return parallelFor(rig, 20, 1, [&](size_t, size_t) { return coversExactly(rig, 50, 1) ? 0 : 1; });
  }) == LIBPOOL_OK);
}

TEST_CASE("parallel_for finishes its range through shutdown_now, and is not handed to reclaim", "[loops]") {
  Rig rig;
  rig.occupy();
  std::atomic<size_t> covered = 0;
  size_t drained = 1;
  CHECK(parallelFor(rig, 100, 1, [&](size_t begin, size_t end) {
          if (begin == 0)
            drained = libpool_shutdown_now(
                rig, [](void*, auto*) { die("reclaimed"); }, nullptr);
          covered += end - begin;
          return 0;
        }) == LIBPOOL_OK);
  CHECK(covered == 100);
  CHECK(drained == 0);
}

}  // namespace
}  // namespace contract
