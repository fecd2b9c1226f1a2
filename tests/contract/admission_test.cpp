// Where a submitted task goes: to a new worker or into the queue, and in what order it leaves.
#include <algorithm>
#include <random>

#include "filling.h"

namespace contract {
namespace {

TEST_CASE("A pool fills its core, then its queue, then grows, then refuses, then shrinks", "[admission]") {
  Rig rig({.core_threads = 5, .max_threads = 10, .keep_alive_ns = kMoment, .queue_capacity = 5});
  CHECK(shapeAfterHolding(rig, 4) == Shape{4, 0});
  CHECK(shapeAfterHolding(rig, 4) == Shape{5, 3});
  CHECK(shapeAfterHolding(rig, 4) == Shape{7, 5});
  CHECK(shapeAfterHolding(rig, 3) == Shape{10, 5});
  CHECK(rig.offer(rig.job()) == LIBPOOL_FULL);
  CHECK(shapeOf(rig) == Shape{10, 5});
  CHECK(rig.stats().accepted == 15);
  rig.drain();
  CHECK(settlesAt(rig, 5));
  libpool_sleep(10 * kMoment);
  CHECK(rig.stats().threads == 5);
  CHECK(rig.stats().largest_threads == 10);
  CHECK(rig.stats().succeeded == 15);
}

TEST_CASE("Below the core size each task starts a worker, even beside an idle one", "[admission]") {
  Rig rig({.core_threads = 2});
  REQUIRE(rig.submit().outcome() == LIBPOOL_OK);
  CHECK(shapeAfterHolding(rig, 1) == Shape{2, 0});
}

TEST_CASE("A task that starts a worker is running at once", "[admission]") {
  Gate mayStart;
  Rig rig({.core_threads = 1}, {.workerStart = [&] { mayStart.wait(); }});
  const Job& job = rig.submit();
  CHECK(rig.stats().running == 1);
  CHECK(libpool_future_cancel(job.future, 0) == 0);
  mayStart.open();
  CHECK(job.outcome() == LIBPOOL_OK);
}

TEST_CASE("With no core threads a pool grows before it queues, and its flags stay as given", "[admission]") {
  const uint32_t queue = eachStoringQueue();
  const uint32_t firstCore = GENERATE(0, 1);
  Rig rig({.core_threads = firstCore, .max_threads = 8, .queue_capacity = 64, .queue = queue});
  if (firstCore != 0) must(reconfigure(rig, [](auto& options) { options.core_threads = 0; }));
  CHECK(shapeAfterHolding(rig, 8) == Shape{8, 0});
  CHECK(shapeAfterHolding(rig, 32) == Shape{8, 32});
  CHECK(optionsOf(rig).flags == 0);
}

TEST_CASE("A pool that gains a core thread queues before it grows again", "[admission]") {
  Rig rig({.max_threads = 4, .queue_capacity = 10});
  must(reconfigure(rig, [](auto& options) { options.core_threads = 1; }));
  CHECK(shapeAfterHolding(rig, 3) == Shape{1, 2});
}

TEST_CASE("Grow-first, which an unbounded queue implies, reaches max_threads before queueing", "[admission]") {
  const bool bounded = GENERATE(false, true);
  Rig rig({.core_threads = 1,
           .max_threads = 3,
           .queue_capacity = bounded ? 5U : 0U,
           .queue = bounded ? eachStoringQueue() : eachUnboundedQueue(),
           .flags = bounded ? uint64_t{LIBPOOL_POOL_GROW_FIRST} : 0});
  CHECK(shapeAfterHolding(rig, 3) == Shape{3, 0});
  CHECK(shapeAfterHolding(rig, 2) == Shape{3, 2});
}

TEST_CASE("A worker is free by the time its task is reported ended", "[admission]") {
  Rig rig(GENERATE(libpool_options_t{.max_threads = 4, .queue = LIBPOOL_QUEUE_HANDOFF},
                   libpool_options_t{.core_threads = 1, .max_threads = 4},
                   libpool_options_t{.core_threads = 1, .max_threads = 4, .queue = LIBPOOL_QUEUE_PRIORITY},
                   libpool_options_t{.core_threads = 1, .max_threads = 4, .queue = LIBPOOL_QUEUE_STEALING}));
  const Group group = makeGroup();
  for (int i = 0; i < 300; ++i) {
    must(rig.submit().outcome());
    must(rig.offerWithoutFuture(rig.job({.group = group})));
    must(libpool_group_wait(group, kHangNs));
    must(rig.offerWithoutFuture(rig.job()));
    must(libpool_wait_idle(rig, kHangNs));
  }
  CHECK(rig.stats().largest_threads == 1);
}

TEST_CASE("The queue holds exactly its capacity beyond what free workers will take", "[admission]") {
  const uint32_t queue = eachStoringQueue();
  const uint64_t capacity = GENERATE(1, 3, 700);
  Rig rig({.core_threads = 3, .queue_capacity = capacity, .queue = queue});
  for (int round = 0; round < 4; ++round) {
    uint64_t accepted = 0;
    while (rig.offerWithoutFuture(rig.heldJob()) == LIBPOOL_OK) ++accepted;
    CHECK(accepted == 3 + capacity);
    rig.drain();
  }
}

TEST_CASE("A hand-off queue accepts one task per worker and holds none", "[admission]") {
  Rig rig({.max_threads = 3, .queue = LIBPOOL_QUEUE_HANDOFF});
  for (int round = 0; round < 20; ++round) {
    CHECK(shapeAfterHolding(rig, 3)[0] == 3);
    CHECK(rig.offer(rig.job()) == LIBPOOL_FULL);
    rig.drain();
  }
}

TEST_CASE("N tasks that wait for each other finish on N workers", "[admission]") {
  constexpr int kWorkers = 8;
  const uint32_t queue = eachQueue();
  Rig rig({.core_threads = kWorkers, .queue = queue});
  for (int round = 0; round < 30; ++round) {
    Latch everyone(kWorkers);
    for (int i = 0; i < kWorkers; ++i) {
      must(libpool_execute(
          rig, [](void* latch) { static_cast<Latch*>(latch)->arriveAndWait(); }, &everyone));
    }
    REQUIRE(libpool_wait_idle(rig, kHangNs) == LIBPOOL_OK);
  }
}

TEST_CASE("Tasks of every form leave a queue in submit order", "[admission]") {
  constexpr int kJobs = 1500;
  Rig rig({.core_threads = 1, .queue = eachStoringQueue()});
  rig.occupy();
  for (int i = 1; i < kJobs; ++i) must(i % 3 == 0 ? rig.offer(rig.job()) : rig.offerWithoutFuture(rig.job()));
  rig.drain();
  CHECK(rig.runOrder() == firstIds(kJobs));
}

TEST_CASE("The task struct is copied", "[admission]") {
  Rig rig;
  rig.occupy();
  Job& job = rig.submit();
  job.task = {};
  rig.drain();
  CHECK(job.runs == 1);
}

TEST_CASE("prestart starts the core threads and no more", "[admission]") {
  const Rig rig({.core_threads = 3, .max_threads = 6});
  CHECK(libpool_prestart(rig) == LIBPOOL_OK);
  CHECK(libpool_prestart(rig) == LIBPOOL_OK);
  CHECK(shapeOf(rig) == Shape{3, 0});
}

TEST_CASE("With core time-out every worker leaves, not early, and the pool still works", "[admission]") {
  Rig rig({.core_threads = 2, .keep_alive_ns = 10 * kMoment, .flags = LIBPOOL_POOL_CORE_TIMEOUT});
  shapeAfterHolding(rig, 2);
  const int64_t released = nowNs();
  rig.drain();
  CHECK(settlesAt(rig, 0));
  CHECK(nowNs() - released >= 10 * kMoment);
  CHECK(rig.submit().outcome() == LIBPOOL_OK);
}

TEST_CASE("A trickle of tasks does not keep surplus workers alive", "[admission]") {
  Rig rig({.core_threads = 1, .max_threads = 6, .keep_alive_ns = 100 * LIBPOOL_MILLISECOND});
  REQUIRE(shapeAfterHolding(rig, 6) == Shape{6, 0});
  rig.drain();
  CHECK(eventually([&] { return rig.submit().outcome() == LIBPOOL_OK && rig.stats().threads <= 2; }));
}

TEST_CASE("A serial pool keeps order and never overlaps, across worker replacement", "[admission]") {
  constexpr int kJobs = 300;
  std::atomic<int> inside = 0;
  std::atomic<int> overlaps = 0;
  Rig rig({.core_threads = 1, .keep_alive_ns = 1, .flags = LIBPOOL_POOL_SERIAL | LIBPOOL_POOL_CORE_TIMEOUT});
  for (int i = 0; i < kJobs; ++i) {
    Job& job = rig.job({}, [&] { return overlaps += inside++, 0; });
    job.cleanup = [&] { --inside; };
    rig.submit(job);
    if (i % 5 == 0) must(job.outcome());
    if (i % 50 == 0) REQUIRE(settlesAt(rig, 0));
  }
  rig.drain();
  CHECK(overlaps == 0);
  CHECK(rig.runOrder() == firstIds(kJobs));
}

TEST_CASE("Higher priorities run first and ties in submit order, around cancelled tasks", "[admission]") {
  const auto [lowest, highest] = GENERATE(std::pair(-2, 2), std::pair(-300, 300), std::pair(INT32_MIN, INT32_MAX));
  std::mt19937 random(1);
  std::uniform_int_distribution<int32_t> anyPriority(lowest, highest);
  Rig rig({.core_threads = 1, .queue = LIBPOOL_QUEUE_PRIORITY});
  rig.occupy();
  std::vector<const Job*> jobs = {&rig.submit({.priority = lowest}), &rig.submit({.priority = highest})};
  for (int i = 0; i < 3000; ++i) {
    Job& job = rig.job({.priority = anyPriority(random)});
    must(i % 2 == 0 ? rig.offer(job) : rig.offerWithoutFuture(job));
    jobs.push_back(&job);
  }
  std::erase_if(jobs, [&](const Job* job) { return random() % 2 == 0 && libpool_future_cancel(job->future, 0) == 1; });
  std::stable_sort(jobs.begin(), jobs.end(), [](auto* a, auto* b) { return a->task.priority > b->task.priority; });
  Ids expected = {0};
  for (const Job* job : jobs) expected.push_back(job->id);
  rig.drain();
  CHECK(rig.runOrder() == expected);
}

}  // namespace
}  // namespace contract
