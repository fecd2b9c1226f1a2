// Where a submitted task goes: threads, queues, the when_full policies, priorities, batches and live tuning.
#include <algorithm>
#include <numeric>
#include <random>

#include "rig.h"

namespace contract {
namespace {

// Threads, then queued tasks.
using Shape = std::vector<uint64_t>;

Shape shapeOf(const Rig& rig) {
  const libpool_stats_t stats = rig.stats();
  return {stats.threads, stats.queued};
}

Shape shapeAfterHolding(Rig& rig, int jobs) {
  for (int i = 0; i < jobs; ++i) rig.submit(rig.heldJob());
  return shapeOf(rig);
}

bool settlesAt(const Rig& rig, uint32_t threads) {
  return eventually([&] { return rig.stats().threads == threads; });
}

Ids firstIds(int count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

// One worker, held by job 0, and a queue of one, filled by job 1.
struct FullRig : Rig {
  explicit FullRig(uint32_t whenFull, Hooks hooks = {})
      : Rig({.core_threads = 1, .queue_capacity = 1, .when_full = whenFull}, std::move(hooks)) {}
  Job& running = occupy();
  Job& queued = submit(heldJob());
};

// A submit that is waiting for room.
class BlockedSubmit {
 public:
  BlockedSubmit(Rig& rig, Job& job) : thread_(runUntilBlocked([this, &rig, &job] { status_ = rig.offer(job); })) {}
  libpool_status_t answer() {
    thread_.join();
    return status_;
  }

 private:
  libpool_status_t status_ = -1;
  std::jthread thread_;
};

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

TEST_CASE("With no core threads a queued task still gets a worker", "[admission]") {
  Rig rig({.max_threads = 4, .queue_capacity = 10});
  rig.occupy();
  CHECK(shapeAfterHolding(rig, 2) == Shape{1, 2});
}

TEST_CASE("Grow-first, which an unbounded queue implies, reaches max_threads before queueing", "[admission]") {
  const bool bounded = GENERATE(false, true);
  Rig rig({.core_threads = 1,
           .max_threads = 3,
           .queue_capacity = bounded ? 5U : 0U,
           .queue = eachStoringQueue(),
           .flags = bounded ? uint64_t{LIBPOOL_POOL_GROW_FIRST} : 0});
  CHECK(shapeAfterHolding(rig, 3) == Shape{3, 0});
  CHECK(shapeAfterHolding(rig, 2) == Shape{3, 2});
}

TEST_CASE("A worker is free by the time its task is reported ended", "[admission]") {
  Rig rig(GENERATE(libpool_options_t{.max_threads = 4, .queue = LIBPOOL_QUEUE_HANDOFF},
                   libpool_options_t{.core_threads = 1, .max_threads = 4},
                   libpool_options_t{.core_threads = 1, .max_threads = 4, .queue = LIBPOOL_QUEUE_PRIORITY}));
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

TEST_CASE("Reject, the default, leaves the task with the caller", "[admission]") {
  FullRig rig(GENERATE(as<uint32_t>{}, LIBPOOL_WHEN_FULL_DEFAULT, LIBPOOL_WHEN_FULL_REJECT));
  Job& job = rig.job();
  CHECK(rig.offer(job) == LIBPOOL_FULL);
  CHECK(job.future.get() == nullptr);
  CHECK(libpool_execute(rig, doNothing, nullptr) == LIBPOOL_FULL);
  rig.drain();
  CHECK(job.runs == 0);
  CHECK(rig.stats().rejected == 2);
  CHECK(rig.stats().accepted == 2);
}

TEST_CASE("Caller-runs runs the task inside the call, as a counted task of the pool", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_CALLER_RUNS);
  const Job& job = rig.run([&] {
    CHECK(libpool_current() == static_cast<libpool_t*>(rig));
    CHECK(libpool_worker_index() == -1);
    CHECK(rig.stats().running == 2);
    CHECK(isBalanced(rig.stats()));
    return 7;
  });
  CHECK(job.ranHere());
  CHECK(job.poll() == LIBPOOL_FAILED);
  CHECK(libpool_current() == nullptr);
  CHECK(rig.stats().caller_ran == 1);
  CHECK(rig.stats().failed == 1);
  CHECK(rig.stats().rejected == 0);
}

TEST_CASE("Discard accepts the task and ends it inside the call", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_DISCARD);
  const Job& job = rig.submit();
  CHECK(job.poll() == LIBPOOL_DISCARDED);
  CHECK(job.destroys == 1);
  CHECK(rig.offerWithoutFuture(rig.job()) == LIBPOOL_OK);
  rig.drain();
  CHECK(rig.runOrder() == Ids{0, 1});
  CHECK(rig.stats().discarded == 2);
  CHECK(isBalanced(rig.stats()));
}

TEST_CASE("Discard-oldest with core 2, max 5 and capacity 3 runs all of nine tasks but the third", "[admission]") {
  Rig rig({.core_threads = 2, .max_threads = 5, .queue_capacity = 3, .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  const bool withFutures = GENERATE(false, true);
  for (int i = 0; i < 9; ++i) must(withFutures ? rig.offer(rig.heldJob()) : rig.offerWithoutFuture(rig.heldJob()));
  rig.drain();
  Ids ran = rig.runOrder();
  std::sort(ran.begin(), ran.end());
  CHECK(ran == Ids{0, 1, 3, 4, 5, 6, 7, 8});
  CHECK(rig.stats().discarded == 1);
}

TEST_CASE("Discard-oldest passes over cancelled tasks", "[admission]") {
  Rig rig({.core_threads = 1, .queue_capacity = 2, .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  rig.occupy();
  const Job& cancelled = rig.submit();
  const Job& victim = rig.submit();
  libpool_future_cancel(cancelled.future, 0);
  rig.submit();
  CHECK(victim.poll() == LIBPOOL_TIMEOUT);
  rig.submit();
  CHECK(victim.poll() == LIBPOOL_DISCARDED);
  rig.drain();
  CHECK(rig.runOrder() == Ids{0, 3, 4});
}

TEST_CASE("Discard-oldest in a hand-off queue discards the newcomer", "[admission]") {
  Rig rig({.max_threads = 1, .queue = LIBPOOL_QUEUE_HANDOFF, .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  rig.submit(rig.heldJob());
  CHECK(rig.submit().poll() == LIBPOOL_DISCARDED);
  rig.drain();
  rig.submit(rig.heldJob());
  CHECK(rig.submit().poll() == LIBPOOL_DISCARDED);
}

TEST_CASE("Discard-oldest in a priority queue takes the oldest of the lowest, the newcomer included", "[admission]") {
  Rig rig({.core_threads = 1,
           .queue_capacity = 3,
           .queue = LIBPOOL_QUEUE_PRIORITY,
           .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  rig.occupy();
  rig.submit({.priority = 5});
  const Job& olderLow = rig.submit({.priority = 1});
  const Job& newerLow = rig.submit({.priority = 1});
  CHECK(rig.submit({.priority = 0}).poll() == LIBPOOL_DISCARDED);
  rig.submit({.priority = 1});
  CHECK(olderLow.poll() == LIBPOOL_DISCARDED);
  rig.submit({.priority = 9});
  CHECK(newerLow.poll() == LIBPOOL_DISCARDED);
  rig.drain();
  CHECK(rig.runOrder() == Ids{0, 6, 1, 5});
}

TEST_CASE("A blocked submit is accepted as soon as there is room", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  BlockedSubmit blocked(rig, rig.heldJob());
  CHECK(rig.stats().accepted == 2);
  SECTION("a task ends") { rig.running.gate.open(); }
  SECTION("a task is cancelled") { libpool_future_cancel(rig.queued.future, 0); }
  SECTION("the capacity grows") {
    must(reconfigure(rig, [](auto& options) { options.queue_capacity = 2; }));
  }
  SECTION("the bound is lifted") {
    must(reconfigure(rig, [](auto& options) { options.queue_capacity = 0; }));
  }
  SECTION("max_threads grows") {
    must(reconfigure(rig, [](auto& options) { options.max_threads = 2; }));
  }
  CHECK(blocked.answer() == LIBPOOL_OK);
}

TEST_CASE("A blocked submit to a hand-off queue is accepted when a worker is free", "[admission]") {
  Rig rig({.max_threads = 1, .queue = LIBPOOL_QUEUE_HANDOFF, .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  rig.occupy();
  BlockedSubmit first(rig, rig.job());
  BlockedSubmit second(rig, rig.job());
  rig.openGates();
  CHECK(first.answer() == LIBPOOL_OK);
  CHECK(second.answer() == LIBPOOL_OK);
}

TEST_CASE("Shutdown ends every blocked submit", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  BlockedSubmit first(rig, rig.job());
  BlockedSubmit second(rig, rig.job());
  SECTION("shutdown") { libpool_shutdown(rig); }
  SECTION("shutdown_now") { libpool_shutdown_now(rig, nullptr, nullptr); }
  CHECK(first.answer() == LIBPOOL_SHUT_DOWN);
  CHECK(second.answer() == LIBPOOL_SHUT_DOWN);
  CHECK(rig.stats().rejected == 2);
}

TEST_CASE("Cancelling a group ends its blocked submits and no others", "[admission]") {
  const Group group = makeGroup();
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  BlockedSubmit outsider(rig, rig.job());
  BlockedSubmit member(rig, rig.job({.group = group}));
  libpool_group_cancel(group, 0);
  CHECK(member.answer() == LIBPOOL_CANCELLED);
  rig.openGates();
  CHECK(outsider.answer() == LIBPOOL_OK);
}

TEST_CASE("A blocked submit gives up after block_timeout_ns", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  const int64_t start = nowNs();
  CHECK(rig.offer(rig.job({.block_timeout_ns = kMoment})) == LIBPOOL_TIMEOUT);
  CHECK(nowNs() - start >= kMoment);
  CHECK(rig.stats().rejected == 1);
}

TEST_CASE("A task's own when_full overrides the pool's", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  CHECK(rig.offer(rig.job({.when_full = LIBPOOL_WHEN_FULL_REJECT})) == LIBPOOL_FULL);
  CHECK(rig.submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS}).ranHere());
  CHECK(rig.submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD}).poll() == LIBPOOL_DISCARDED);
  rig.submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  CHECK(rig.queued.poll() == LIBPOOL_DISCARDED);
}

TEST_CASE("Caller-runs refuses a NEVER_INLINE task", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_CALLER_RUNS);
  CHECK(rig.offer(rig.job({.flags = LIBPOOL_TASK_NEVER_INLINE})) == LIBPOOL_FULL);
  CHECK(rig.stats().rejected == 1);
}

TEST_CASE("on_full sees the task on the submitter's thread and chooses the policy", "[admission]") {
  uint32_t choice = 0;
  void* seen = nullptr;
  std::thread::id thread;
  FullRig rig(LIBPOOL_WHEN_FULL_DISCARD, {.full = [&](const libpool_task_t& task) {
                seen = task.arg;
                thread = std::this_thread::get_id();
                return choice;
              }});
  const auto offerChoosing = [&](uint32_t policy) {
    choice = policy;
    Job& job = rig.job({.block_timeout_ns = kMoment});
    const libpool_status_t status = rig.offer(job);
    CHECK(seen == &job);
    CHECK(thread == std::this_thread::get_id());
    return status == LIBPOOL_OK ? job.poll() : status;
  };
  CHECK(offerChoosing(LIBPOOL_WHEN_FULL_DEFAULT) == LIBPOOL_DISCARDED);
  CHECK(offerChoosing(LIBPOOL_WHEN_FULL_REJECT) == LIBPOOL_FULL);
  CHECK(offerChoosing(LIBPOOL_WHEN_FULL_CALLER_RUNS) == LIBPOOL_OK);
  CHECK(offerChoosing(LIBPOOL_WHEN_FULL_BLOCK) == LIBPOOL_TIMEOUT);
  CHECK(offerChoosing(1) == LIBPOOL_INVALID);
}

TEST_CASE("on_full is called once per submit that finds the pool full and names no policy", "[admission]") {
  std::atomic<int> calls = 0;
  FullRig rig(LIBPOOL_WHEN_FULL_REJECT, {.full = [&](auto&) { return ++calls, LIBPOOL_WHEN_FULL_BLOCK; }});
  CHECK(rig.offer(rig.job({.when_full = LIBPOOL_WHEN_FULL_REJECT})) == LIBPOOL_FULL);
  CHECK(calls == 0);
  BlockedSubmit first(rig, rig.job());
  BlockedSubmit second(rig, rig.job());
  REQUIRE(eventually([&] { return calls == 2; }));
  rig.openGates();
  CHECK(first.answer() == LIBPOOL_OK);
  CHECK(second.answer() == LIBPOOL_OK);
  CHECK(calls == 2);
}

TEST_CASE("on_full describes a task given to execute", "[admission]") {
  libpool_task_t seen = {};
  FullRig rig(LIBPOOL_WHEN_FULL_REJECT, {.full = [&](const libpool_task_t& task) { return seen = task, 0U; }});
  CHECK(libpool_execute(rig, doNothing, &seen) == LIBPOOL_FULL);
  CHECK(seen.size == sizeof(seen));
  CHECK((seen.run == doNothing && seen.call == nullptr && seen.arg == &seen));
}

TEST_CASE("on_full cannot ask a serial pool for caller-runs", "[admission]") {
  Rig rig({.core_threads = 1, .queue_capacity = 1, .flags = LIBPOOL_POOL_SERIAL},
          {.full = [](auto&) { return LIBPOOL_WHEN_FULL_CALLER_RUNS; }});
  shapeAfterHolding(rig, 2);
  CHECK(rig.offer(rig.job()) == LIBPOOL_INVALID);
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

struct Batch {
  Batch(Rig& rig, size_t count, libpool_task_t form = {}, bool held = false) {
    for (size_t i = 0; i < count; ++i) {
      Job& job = held ? rig.heldJob(form) : rig.job(form);
      args.push_back(&job);
      form = job.task;
    }
    status = libpool_submit_batch(rig, &form, args.data(), count, &accepted);
    for (size_t i = 0; i < accepted; ++i) ++static_cast<Job*>(args[i])->accepts;
  }
  std::vector<void*> args;
  size_t accepted = 0;
  libpool_status_t status;
};

TEST_CASE("A batch runs in order, also when it must wait for room", "[admission]") {
  const uint64_t capacity = GENERATE(0, 7);
  Rig rig({.core_threads = 1, .queue_capacity = capacity, .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  const Batch batch(rig, 2000);
  CHECK(batch.status == LIBPOOL_OK);
  CHECK(batch.accepted == 2000);
  rig.drain();
  CHECK(rig.runOrder() == firstIds(2000));
}

TEST_CASE("A batch is admitted like single submits, up to the first refusal", "[admission]") {
  Rig rig({.core_threads = 2, .max_threads = 3, .queue_capacity = 4});
  const Batch batch(rig, 10, {}, true);
  CHECK(batch.status == LIBPOOL_FULL);
  CHECK(batch.accepted == 7);
  CHECK(shapeOf(rig) == Shape{3, 4});
  CHECK(rig.stats().rejected == 1);
}

TEST_CASE("A batch wakes a worker for each of its tasks", "[admission]") {
  Rig rig({.core_threads = 4});
  shapeAfterHolding(rig, 4);
  rig.drain();
  const Batch batch(rig, 4, {}, true);
  CHECK(eventually([&] { return rig.runOrder().size() == 8; }));
}

TEST_CASE("Each task of a batch joins the group", "[admission]") {
  const Group group = makeGroup();
  Rig rig({.core_threads = 2});
  const Batch batch(rig, 100, {.group = group});
  CHECK(libpool_group_wait(group, kHangNs) == LIBPOOL_OK);
  CHECK(rig.stats().succeeded == 100);
}

TEST_CASE("An empty batch is accepted and starts nothing", "[admission]") {
  Rig rig;
  size_t accepted = 1;
  const libpool_task_t& task = rig.job().task;
  CHECK(libpool_submit_batch(rig, &task, &task.arg, 0, &accepted) == LIBPOOL_OK);
  CHECK(accepted == 0);
  CHECK(shapeOf(rig) == Shape{0, 0});
}

TEST_CASE("reconfigure changes every tunable option together", "[admission]") {
  const Rig rig;
  must(reconfigure(rig, [](auto& options) {
    options.core_threads = 4;
    options.max_threads = 6;
    options.keep_alive_ns = kHour;
    options.queue_capacity = 9;
    options.when_full = LIBPOOL_WHEN_FULL_DISCARD;
    options.flags = LIBPOOL_POOL_CORE_TIMEOUT | LIBPOOL_POOL_GROW_FIRST;
  }));
  const libpool_options_t options = optionsOf(rig);
  CHECK(Shape{options.core_threads, options.max_threads, options.queue_capacity} == Shape{4, 6, 9});
  CHECK(options.keep_alive_ns == kHour);
  CHECK(options.when_full == LIBPOOL_WHEN_FULL_DISCARD);
  CHECK(options.flags == (LIBPOOL_POOL_CORE_TIMEOUT | LIBPOOL_POOL_GROW_FIRST));
  CHECK(rig.stats().threads == 0);
}

TEST_CASE("Added core threads start at once for queued tasks, also after shutdown", "[admission]") {
  Rig rig;
  shapeAfterHolding(rig, 3);
  if (GENERATE(false, true)) libpool_shutdown(rig);
  CHECK(reconfigure(rig, [](auto& options) { options.core_threads = options.max_threads = 8; }) == LIBPOOL_OK);
  CHECK(eventually([&] { return rig.runOrder().size() == 3; }));
  CHECK(shapeOf(rig) == Shape{3, 0});
}

TEST_CASE("Threads above a lowered max_threads leave after their task and take no other", "[admission]") {
  Rig rig({.core_threads = 3});
  Job& first = rig.occupy();
  Job& second = rig.occupy();
  shapeAfterHolding(rig, 3);
  must(reconfigure(rig, [](auto& options) { options.core_threads = options.max_threads = 1; }));
  CHECK(shapeOf(rig) == Shape{3, 2});
  CHECK(first.finish() == LIBPOOL_OK);
  CHECK(second.finish() == LIBPOOL_OK);
  CHECK(settlesAt(rig, 1));
  CHECK(shapeOf(rig) == Shape{1, 2});
}

TEST_CASE("Idle workers follow a change of options", "[admission]") {
  Rig rig({.core_threads = 2, .max_threads = 4, .keep_alive_ns = kHour});
  shapeAfterHolding(rig, 4);
  rig.drain();
  must(reconfigure(rig, [](auto& options) { options.max_threads = 3; }));
  CHECK(settlesAt(rig, 3));
  must(reconfigure(rig, [](auto& options) { options.keep_alive_ns = 1; }));
  CHECK(settlesAt(rig, 2));
  must(reconfigure(rig, [](auto& options) { options.core_threads = 1; }));
  CHECK(settlesAt(rig, 1));
  must(reconfigure(rig, [](auto& options) { options.flags = LIBPOOL_POOL_CORE_TIMEOUT; }));
  CHECK(settlesAt(rig, 0));
}

TEST_CASE("A lowered capacity drops nothing and refuses more", "[admission]") {
  Rig rig;
  shapeAfterHolding(rig, 6);
  must(reconfigure(rig, [](auto& options) { options.queue_capacity = 2; }));
  CHECK(rig.offer(rig.job()) == LIBPOOL_FULL);
  rig.drain();
  CHECK(rig.runOrder() == firstIds(6));
}

TEST_CASE("A changed when_full and grow-first apply to the next submit", "[admission]") {
  FullRig rig(LIBPOOL_WHEN_FULL_REJECT);
  must(reconfigure(rig, [](auto& options) { options.when_full = LIBPOOL_WHEN_FULL_DISCARD; }));
  CHECK(rig.submit().poll() == LIBPOOL_DISCARDED);
  must(reconfigure(rig, [](auto& options) {
    options.max_threads = 2;
    options.queue_capacity = 9;
    options.flags = LIBPOOL_POOL_GROW_FIRST;
  }));
  CHECK(shapeAfterHolding(rig, 1)[0] == 2);
}

}  // namespace
}  // namespace contract
