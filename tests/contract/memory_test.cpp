// Memory follows the tasks that have not ended.
#include <array>
#include <random>

#include "filling.h"
#include "heap.h"

namespace contract {
namespace {

constexpr int kMillion = kSanitized ? 5'000 : 1'000'000;
constexpr int kBurst = 2 * kMillion / sizeof(void*);  // as many bytes on 32 bits, where records are smaller
// What a pool may hold while it has only a few tasks, and what it may keep in stock after a burst.
constexpr int64_t kSlack = 512 << 10;
constexpr int64_t kStock = 3 << 20;
// What a waiting task may cost, with its share of the queue.
constexpr int64_t kBytesPerTask = 1024;

// The simulator checks that it takes less than a second.
[[maybe_unused]] bool givesBack(const HeapMeter& heap) {
  return eventually([&] { return heap.growth() < kStock; });
}

// Whether a call of `round` comes that allocates nothing. The first ones may grow the pool to its working size.
bool becomesSteady(libpool_t* pool, const std::function<void()>& round) {
  const HeapMeter heap;
  return eventually([&] {
    const int64_t before = heap.allocations();
    round();
    must(libpool_wait_idle(pool, kHangNs));
    return heap.allocations() == before;
  });
}

// A way for a task to wait behind a held worker.
struct Store {
  const char* name;
  uint32_t queue;
  libpool_task_t task;
  bool distinctPriorities = false;
};

constexpr std::array<uint8_t, 256> kBytes = {};

constexpr Store kFifo = {"FIFO", LIBPOOL_QUEUE_FIFO, {}};

Store eachStore() {
  static constexpr Store kStores[] = {kFifo,
                                      {"by value", LIBPOOL_QUEUE_FIFO, {.arg_size = 48}},
                                      {"stealing", LIBPOOL_QUEUE_STEALING, {}},
                                      {"one priority", LIBPOOL_QUEUE_PRIORITY, {}},
                                      {"distinct priorities", LIBPOOL_QUEUE_PRIORITY, {}, true},
                                      {"delayed", LIBPOOL_QUEUE_FIFO, {.delay_ns = kHour}},
                                      {"with a deadline", LIBPOOL_QUEUE_FIFO, {.timeout_ns = kHour}}};
  return GENERATE(from_range(std::begin(kStores), std::end(kStores)));
}

class Backlog : public Rig {
 public:
  explicit Backlog(const Store& store) : Rig({.core_threads = 1, .queue = store.queue}), store_(store) {
    store_.task.size = sizeof(libpool_task_t);
    store_.task.run = doNothing;
    store_.task.arg = const_cast<uint8_t*>(kBytes.data());
    occupy();
  }

  void add(libpool_future_t** future) {
    if (store_.distinctPriorities) store_.task.priority = static_cast<int32_t>(random_());
    must(libpool_submit_task(*this, &store_.task, future));
  }

  static void cancel(Future& future) {
    if (libpool_future_cancel(future, 0) != 1) die("a waiting task was not cancelled");
    future.reset();
  }

  void addAndCancel(int count) {
    Future future;
    for (int i = 0; i < count; ++i) {
      add(future.out());
      cancel(future);
    }
  }

 private:
  Store store_;
  std::minstd_rand random_;
};

TEST_CASE("Ten million submit-and-cancel pairs behind a blocked worker leave memory flat", "[memory]") {
  Backlog backlog(kFifo);
  backlog.add(nullptr);
  const HeapMeter heap;
  backlog.addAndCancel(10 * kMillion);
  CHECK_HEAP(heap.peakGrowth() < kSlack);
}

TEST_CASE("The few tasks kept among many cancelled ones cost only their own memory", "[memory]") {
  const Store store = eachStore();
  INFO(store.name);
  constexpr int kBetween = kSanitized ? 20 : 250;
  constexpr int kKept = kSanitized ? 100 : 1000;
  Backlog backlog(store);
  const HeapMeter heap;
  for (int i = 0; i < kKept; ++i) {
    backlog.add(nullptr);
    backlog.addAndCancel(kBetween);
  }
  CHECK_HEAP(heap.peakGrowth() < kSlack + kKept * kBytesPerTask);
}

TEST_CASE("A window of tasks cancelled in random order leaves memory flat", "[memory]") {
  const Store store = eachStore();
  INFO(store.name);
  std::vector<Future> window(200);
  std::minstd_rand random(1);
  Backlog backlog(store);
  const HeapMeter heap;
  for (int i = 0; i < kMillion / 5; ++i) {
    Future& future = window[random() % window.size()];
    if (future != nullptr) Backlog::cancel(future);
    backlog.add(future.out());
  }
  CHECK_HEAP(heap.peakGrowth() < kSlack + 200 * kBytesPerTask);
}

TEST_CASE("A cancelled burst's memory serves the next, and goes back once the pool is idle", "[memory]") {
  const Store store = eachStore();
  INFO(store.name);
  std::vector<Future> futures(kBurst);
  Backlog backlog(store);
  const HeapMeter heap;
  const auto burstAndCancel = [&] {
    for (Future& future : futures) backlog.add(future.out());
    CHECK_HEAP(heap.growth() > kStock);
    for (Future& future : futures) Backlog::cancel(future);
  };
  burstAndCancel();
  const int64_t firstPeak = heap.peakGrowth();
  burstAndCancel();
  CHECK_HEAP(heap.peakGrowth() < firstPeak + kStock);
  backlog.drain();
  CHECK_HEAP(givesBack(heap));
}

// A future cannot move, so scattered survivors hold on to the blocks around them.
TEST_CASE("The memory between the survivors of a burst serves later bursts", "[memory]") {
  const Store store = eachStore();
  INFO(store.name);
  std::vector<Future> futures(kSanitized ? 1000 : 20'000);
  Backlog backlog(store);
  const auto burstAndKeepAFew = [&] {
    for (Future& future : futures) backlog.add(future.out());
    for (size_t i = 0; i < futures.size(); ++i) i % 500 == 0 ? futures[i].reset() : Backlog::cancel(futures[i]);
  };
  const HeapMeter heap;
  burstAndKeepAFew();
  const int64_t firstPeak = heap.peakGrowth();
  for (int burst = 1; burst < 10; ++burst) burstAndKeepAFew();
  CHECK_HEAP(heap.peakGrowth() <= 2 * firstPeak);
}

TEST_CASE("A burst gives its memory back once it has run or been drained", "[memory]") {
  const Store store = eachStore();
  INFO(store.name);
  Backlog backlog(store);
  const HeapMeter heap;
  for (int i = 0; i < kBurst; ++i) backlog.add(nullptr);
  CHECK_HEAP(heap.growth() > kStock);
  if (store.task.delay_ns > 0) libpool_shutdown_now(backlog, nullptr, nullptr);
  backlog.drain();
  CHECK_HEAP(givesBack(heap));
}

TEST_CASE("A burst that waited with a worker gives its memory back, whether it ran or was cancelled", "[memory]") {
  const bool cancelled = GENERATE(false, true);
  const Group group = makeGroup();
  Rig rig({.core_threads = 1, .queue = LIBPOOL_QUEUE_STEALING});
  const libpool_task_t task = {.size = sizeof(task), .run = doNothing, .group = cancelled ? group.get() : nullptr};
  const HeapMeter heap;
  submitFrom(true, rig, [&] {
    for (int i = 0; i < 2 * kBurst; ++i) must(libpool_submit_task(rig, &task, nullptr));
  });
  CHECK_HEAP(heap.growth() > kStock);
  libpool_group_cancel(group, 0);
  rig.drain();
  CHECK_HEAP(givesBack(heap));
}

TEST_CASE("Futures that are released long after their pool went idle give their memory back", "[memory]") {
  std::vector<Future> futures(kBurst);
  Backlog backlog(kFifo);
  const HeapMeter heap;
  for (Future& future : futures) backlog.add(future.out());
  backlog.drain();
  if (!kSanitized) libpool_sleep(LIBPOOL_SECOND);
  futures.clear();
  CHECK_HEAP(givesBack(heap));
}

TEST_CASE("A task that submits and cancels, or submits and waits, leaves a stealing pool's memory flat", "[memory]") {
  const bool cancels = GENERATE(false, true);
  Rig rig({.core_threads = 1, .queue = LIBPOOL_QUEUE_STEALING});
  const HeapMeter heap;
  rig.inTask([&] {
    // Each task ends while a newer one lies on top of it.
    Future older;
    for (int i = 0; i < kMillion / 2; ++i) {
      Future newer;
      must(libpool_submit(rig, succeed, nullptr, newer.out()));
      cancels ? libpool_future_cancel(older, 0) : libpool_future_get(older, LIBPOOL_FOREVER, nullptr);
      older = std::move(newer);
    }
    return 0;
  });
  CHECK_HEAP(heap.peakGrowth() < kSlack);
}

TEST_CASE("Discarding the oldest behind a blocked worker leaves memory flat", "[memory]") {
  const uint32_t queue = eachStoringQueue();
  Rig rig({.core_threads = 1, .queue_capacity = 10, .queue = queue, .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  rig.occupy();
  const HeapMeter heap;
  for (int i = 0; i < kMillion / 5; ++i) must(libpool_execute(rig, doNothing, nullptr));
  CHECK_HEAP(heap.peakGrowth() < kSlack);
}

TEST_CASE("parallel_for behind a blocked worker leaves memory flat", "[memory]") {
  Rig rig;
  rig.occupy();
  const HeapMeter heap;
  const auto body = [](void* /*arg*/, size_t /*begin*/, size_t /*end*/) { return 0; };
  for (int i = 0; i < kMillion / 10; ++i) must(libpool_parallel_for(rig, 4, 1, body, nullptr));
  CHECK_HEAP(heap.peakGrowth() < kSlack);
}

TEST_CASE("A group that does not collect keeps nothing of its ended members", "[memory]") {
  const Group group = makeGroup();
  Backlog backlog({"members", LIBPOOL_QUEUE_FIFO, {.group = group}});
  const HeapMeter heap;
  backlog.addAndCancel(kMillion / 5);
  CHECK_HEAP(heap.peakGrowth() < kSlack);
}

struct Fork {
  int depth;
  bool throughGroup;
  int64_t leaves = 1;
};

int forkAndJoin(void* arg, void** /*result*/) {
  Fork& parent = *static_cast<Fork*>(arg);
  if (parent.depth == 0) return 0;
  Fork children[2] = {{parent.depth - 1, parent.throughGroup}, {parent.depth - 1, parent.throughGroup}};
  Future futures[2];
  const Group group = parent.throughGroup ? makeGroup() : Group();
  for (int i = 0; i < 2; ++i) {
    const libpool_task_t task = {.size = sizeof(task), .call = forkAndJoin, .arg = &children[i], .group = group};
    must(libpool_submit_task(libpool_current(), &task, futures[i].out()));
  }
  if (parent.throughGroup) must(libpool_group_wait(group, LIBPOOL_FOREVER));
  for (const Future& future : futures) must(libpool_future_get(future, LIBPOOL_FOREVER, nullptr));
  parent.leaves = children[0].leaves + children[1].leaves;
  return 0;
}

TEST_CASE("Recursive fork-join finishes on one worker or several, with memory flat", "[memory]") {
  constexpr int kDepth = kSanitized ? 9 : 16;
  const uint32_t queue = eachUnboundedQueue();
  const Rig rig({.core_threads = GENERATE(1U, 3U), .queue = queue});
  Fork root = {kDepth, GENERATE(false, true)};
  must(libpool_prestart(rig));
  const HeapMeter heap;
  Future future;
  must(libpool_submit(rig, forkAndJoin, &root, future.out()));
  REQUIRE(outcomeOf(future) == LIBPOOL_OK);
  CHECK(root.leaves == 1 << kDepth);
  CHECK_HEAP(heap.peakGrowth() < kSlack);
}

TEST_CASE("Plain tasks allocate nothing in steady state", "[memory]") {
  const uint32_t queue = GENERATE(as<uint32_t>{}, LIBPOOL_QUEUE_FIFO, LIBPOOL_QUEUE_HANDOFF);
  const bool isFifo = queue == LIBPOOL_QUEUE_FIFO;
  const Rig rig(
      {.core_threads = 2, .queue_capacity = isFifo ? 100U : 0U, .queue = queue, .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  const libpool_task_t owning = {.size = sizeof(owning), .call = succeed, .destroy_arg = doNothing};
  const int pairs = isFifo ? kMillion / 10 : 2000;
  const bool becameSteady = becomesSteady(rig, [&] {
    for (int i = 0; i < pairs; ++i) {
      must(libpool_execute(rig, doNothing, nullptr));
      must(libpool_submit_task(rig, &owning, nullptr));
    }
  });
  CHECK_HEAP(becameSteady);
}

void submitCopies(libpool_t* pool) {
  libpool_task_t task = {.size = sizeof(task), .call = succeed, .destroy_arg = doNothing};
  task.arg = const_cast<uint8_t*>(kBytes.data());
  for (task.arg_size = 1; task.arg_size <= kBytes.size(); ++task.arg_size) {
    Future future;
    must(libpool_execute_copy(pool, doNothing, task.arg, task.arg_size));
    must(libpool_submit_task(pool, &task, nullptr));
    must(libpool_submit_task(pool, &task, future.out()));
  }
}

TEST_CASE("Arguments of up to 256 bytes allocate nothing in steady state", "[memory]") {
  const Rig rig({.core_threads = 2, .queue = eachQueue(), .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  const bool inside = GENERATE(false, true);
  const auto submitInside = [](void* pool) { submitCopies(static_cast<libpool_t*>(pool)); };
  const bool becameSteady = becomesSteady(rig, [&] {
    for (int i = 0; i < 20; ++i) inside ? must(libpool_execute(rig, submitInside, rig)) : submitCopies(rig);
  });
  CHECK_HEAP(becameSteady);
}

TEST_CASE("A busy pool keeps the memory of one burst for the next", "[memory]") {
  const Store store = eachStore();
  INFO(store.name);
  std::vector<Future> futures(kBurst);
  Backlog backlog(store);
  std::vector<int64_t> allocations;
  for (int burst = 0; burst < 3; ++burst) {
    const HeapMeter heap;
    for (Future& future : futures) backlog.add(future.out());
    for (Future& future : futures) Backlog::cancel(future);
    const int64_t made = heap.allocations();
    allocations.push_back(made);
  }
  CHECK_HEAP(allocations.back() < allocations.front() / 2);
}

TEST_CASE("Moving timers allocates nothing", "[memory]") {
  std::vector<Future> futures(kSanitized ? 1000 : 20'000);
  Backlog backlog({"delayed", LIBPOOL_QUEUE_FIFO, {.delay_ns = 500 * kHour}});
  for (Future& future : futures) backlog.add(future.out());
  // The timer thread may allocate as it starts.
  REQUIRE(backlog.submit({.timeout_ns = kMoment}).outcome() == LIBPOOL_EXPIRED);
  std::minstd_rand random(1);
  const HeapMeter heap;
  for (int round = 0; round < 5; ++round) {
    for (const Future& future : futures) must(libpool_future_reschedule(future, kHour * (1 + random() % 1000)));
  }
  const int64_t allocations = heap.allocations();
  CHECK_HEAP(allocations == 0);
}

TEST_CASE("A destroyed pool leaves nothing behind", "[memory]") {
  const auto liveAndDie = [] {
    const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
    Backlog backlog({"everything", LIBPOOL_QUEUE_PRIORITY, {.group = group, .timeout_ns = kHour}, true});
    for (int i = 0; i < 10; ++i) backlog.add(nullptr);
  };
  liveAndDie();
  const HeapMeter heap;
  for (int i = 0; i < 200; ++i) liveAndDie();
  CHECK_HEAP(heap.growth() < 200 * 8);
}

}  // namespace
}  // namespace contract
