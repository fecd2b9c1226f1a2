// Submits that run or end a task inside the call, nested until they have used half of the stack.
#include "filling.h"

namespace contract {
namespace {

constexpr int kSteps = kSanitized ? 10'000 : 100'000;

// A task that submits itself until it has made kSteps steps.
struct Steps {
  static void step(void* arg) {
    if (++static_cast<Steps*>(arg)->made < kSteps) must(libpool_execute(libpool_current(), step, arg));
  }
  int made = 0;
};

TEST_CASE("A task that resubmits itself to its full pool makes all of its steps", "[deep_inline]") {
  const uint32_t policy = GENERATE(as<uint32_t>{}, LIBPOOL_WHEN_FULL_BLOCK, LIBPOOL_WHEN_FULL_CALLER_RUNS);
  const uint32_t queue = eachOrderedQueue();
  const uint64_t capacity = queue == LIBPOOL_QUEUE_HANDOFF ? 0 : 16;
  const uint64_t stack = GENERATE(uint64_t{0}, kSmallStack);
  Steps steps;
  Rig rig({.core_threads = 1, .queue_capacity = capacity, .stack_size = stack, .queue = queue, .when_full = policy});
  rig.occupy({}, [&] { return Steps::step(&steps), 0; });
  shapeAfterHolding(rig, static_cast<int>(capacity));
  rig.drain();
  CHECK(steps.made == kSteps);
  CHECK(rig.stats().succeeded == kSteps + capacity);
  CHECK(rig.stats().rejected == 0);
  CHECK(isBalanced(rig.stats()));
}

TEST_CASE("A chain of caller-runs on a thread of the host hands its rest to the pool", "[deep_inline]") {
  Steps steps;
  FullRig rig(LIBPOOL_WHEN_FULL_CALLER_RUNS);
  onSmallStack([&] { must(libpool_execute(rig, Steps::step, &steps)); });
  CHECK(steps.made > 1);
  CHECK(rig.stats().caller_ran == static_cast<uint64_t>(steps.made));
  CHECK(shapeOf(rig) == Shape{1, 2});
  CHECK(isBalanced(rig.stats()));
  rig.drain();
  CHECK(steps.made == kSteps);
}

TEST_CASE("A chain of caller-runs may pass back and forth between two pools", "[deep_inline]") {
  FullRig even(LIBPOOL_WHEN_FULL_CALLER_RUNS);
  FullRig odd(LIBPOOL_WHEN_FULL_CALLER_RUNS);
  int made = 0;
  Gate finished;
  const Body step = [&] {
    if (++made == kSteps) return finished.open(), 0;
    Rig& next = made % 2 == 0 ? even : odd;
    return must(next.offerWithoutFuture(next.job({}, step))), 0;
  };
  onSmallStack(step);
  CHECK(even.stats().queued + odd.stats().queued == 3);
  for (Rig* rig : {&even, &odd}) rig->openGates();
  finished.wait();
  for (Rig* rig : {&even, &odd}) rig->drain();
}

TEST_CASE("A chain that goes on from on_done hands its rest to the pool", "[deep_inline]") {
  FullRig rig(LIBPOOL_WHEN_FULL_CALLER_RUNS);
  int made = 0;
  Gate finished;
  std::function<void(libpool_status_t)> step = [&](libpool_status_t outcome) {
    must(outcome);
    ++made == kSteps ? finished.open() : must(onDone(rig.submit().future, step));
  };
  onSmallStack([&] { step(LIBPOOL_OK); });
  CHECK(shapeOf(rig) == Shape{1, 2});
  rig.openGates();
  finished.wait();
  rig.drain();
}

TEST_CASE("A task that is submitted again whenever it is discarded ends up waiting for room", "[deep_inline]") {
  const uint32_t policy = GENERATE(as<uint32_t>{}, LIBPOOL_WHEN_FULL_DISCARD, LIBPOOL_WHEN_FULL_DISCARD_OLDEST);
  const uint32_t queue = eachOrderedQueue();
  const uint64_t capacity = queue == LIBPOOL_QUEUE_HANDOFF ? 0 : 1;
  Rig rig({.core_threads = 1, .queue_capacity = capacity, .queue = queue, .when_full = policy});
  const std::function<void()> insist = [&] {
    Job& job = rig.job();
    job.cleanup = [&] { job.runs == 0 ? insist() : void(); };
    must(rig.offerWithoutFuture(job));
  };
  rig.occupy();
  if (capacity == 1) insist();
  onSmallStack(insist);
  CHECK(rig.stats().discarded > 1);
  CHECK(shapeOf(rig) == Shape{1, capacity + 1});
  CHECK(isBalanced(rig.stats()));
  rig.drain();
  CHECK(rig.stats().succeeded == capacity + 2);
}

// Nests inline runs in a full pool until a submit is accepted without one, and calls `action` a little deeper.
// The task of that submit is cancelled first.
void atInlineLimit(Rig& rig, const std::function<void()>& action) {
  const Job& probe =
      rig.submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS}, [&] { return atInlineLimit(rig, action), 0; });
  if (libpool_future_cancel(probe.future, 0) == 1) beneath(8 << 10, [&] { return action(), 0; });
}

// A full pool, with a way to put tasks in line for room.
struct Line : FullRig {
  Line() : FullRig(LIBPOOL_WHEN_FULL_CALLER_RUNS) {}

  Job& park(libpool_task_t task = {}) {
    Job& made = job(task);
    onSmallStack([&] { atInlineLimit(*this, [&] { submit(made); }); });
    return made;
  }
};

TEST_CASE_METHOD(Line, "A task in line counts as queued, and a cancel ends it inside the call", "[deep_inline]") {
  const Group group = makeGroup();
  const Job& parked = park({.group = group});
  CHECK(stats().queued == 2);
  CHECK(isBalanced(stats()));
  CHECK(libpool_group_wait(group, 0) == LIBPOOL_TIMEOUT);
  SECTION("of its future") { CHECK(libpool_future_cancel(parked.future, 0) == 1); }
  SECTION("of its group") { libpool_group_cancel(group, 0); }
  CHECK(parked.poll() == LIBPOOL_CANCELLED);
  CHECK(libpool_group_wait(group, 0) == LIBPOOL_CANCELLED);
  CHECK(stats().queued == 1);
  CHECK(isBalanced(stats()));
  CHECK(offer(job({.when_full = LIBPOOL_WHEN_FULL_REJECT})) == LIBPOOL_FULL);  // it had no place to give back
  drain();
  CHECK(parked.runs == 0);
}

TEST_CASE_METHOD(Line, "A deadline ends a task in line", "[deep_inline]") {
  CHECK(park({.timeout_ns = kMoment}).outcome() == LIBPOOL_EXPIRED);
  CHECK(stats().queued == 1);
  CHECK(isBalanced(stats()));
}

TEST_CASE_METHOD(Line, "block_timeout_ns does not drop a task in line", "[deep_inline]") {
  const Job& parked = park({.block_timeout_ns = 1});
  CHECK(libpool_future_get(parked.future, kMoment, nullptr) == LIBPOOL_TIMEOUT);
  openGates();
  CHECK(parked.outcome() == LIBPOOL_OK);
}

TEST_CASE_METHOD(Line, "A task in line runs before the pool is idle or ends", "[deep_inline]") {
  const Job& parked = park();
  SECTION("wait_idle") { drain(); }
  SECTION("shutdown") { libpool_shutdown(*this), openGates(), must(libpool_await_termination(*this, kHangNs)); }
  SECTION("destroy") {
    submit({.delay_ns = kHour}).cleanup = [&] { openGates(); }, destroy();
  }
  CHECK(parked.poll() == LIBPOOL_OK);
}

TEST_CASE_METHOD(Line, "A task in line starts on a worker that reconfigure adds", "[deep_inline]") {
  const Job& parked = park();
  queued.gate.open();
  must(reconfigure(*this, [](auto& options) { options.core_threads = options.max_threads = 2; }));
  CHECK(parked.outcome() == LIBPOOL_OK);
}

TEST_CASE_METHOD(Line, "reclaim gets the tasks in line after the queued ones", "[deep_inline]") {
  const Job& delayed = submit({.delay_ns = kHour});
  const Job& first = park();
  Job& plain = job();
  onSmallStack([&] { atInlineLimit(*this, [&] { must(offerWithoutFuture(plain)); }); });
  Ids reclaimed;
  const auto reclaim = [](void* ids, const libpool_task_t* task) {
    static_cast<Ids*>(ids)->push_back(static_cast<Job*>(task->arg)->id);
    task->destroy_arg(task->arg);
  };
  CHECK(libpool_shutdown_now(*this, reclaim, &reclaimed) == 4);
  CHECK(reclaimed == Ids{queued.id, first.id, plain.id, delayed.id});
  CHECK(first.poll() == LIBPOOL_CANCELLED);
  CHECK(isBalanced(stats()));
}

TEST_CASE_METHOD(Line, "Tasks and blocked submitters stand in one line", "[deep_inline]") {
  const libpool_task_t blocking = {.when_full = LIBPOOL_WHEN_FULL_BLOCK};
  Job& first = job(blocking);
  BlockedSubmit firstSubmit(*this, first);
  const Job& second = park();
  Job& third = job(blocking);
  BlockedSubmit thirdSubmit(*this, third);
  const Job& fourth = park();
  const auto ranBefore = static_cast<std::ptrdiff_t>(runOrder().size());
  openGates();
  CHECK(firstSubmit.answer() == LIBPOOL_OK);
  CHECK(thirdSubmit.answer() == LIBPOOL_OK);
  drain();
  const Ids ran = runOrder();
  CHECK(Ids(ran.begin() + ranBefore, ran.end()) == Ids{queued.id, first.id, second.id, third.id, fourth.id});
}

TEST_CASE_METHOD(Line, "Depth changes nothing for a submit that runs and ends no task", "[deep_inline]") {
  std::vector<libpool_status_t> answers;
  onSmallStack([&] {
    atInlineLimit(*this, [&] {
      answers = {offer(job({.when_full = LIBPOOL_WHEN_FULL_REJECT})), offer(job({.flags = LIBPOOL_TASK_NEVER_INLINE}))};
    });
  });
  CHECK(answers == std::vector<libpool_status_t>{LIBPOOL_FULL, LIBPOOL_FULL});
}

TEST_CASE("The only worker runs a task in line that it waits for", "[deep_inline]") {
  const Wait wait = eachWait();
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig({.core_threads = 1,
           .stack_size = kSmallStack,
           .queue = LIBPOOL_QUEUE_HANDOFF,
           .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  Job& awaited = rig.job({.group = group});
  int runsBeforeWait = -1;
  libpool_status_t status = -1;
  rig.inTask([&] {
    atInlineLimit(rig, [&] { runsBeforeWait = rig.submit(awaited).runs, status = wait(awaited, LIBPOOL_FOREVER); });
    return 0;
  });
  CHECK(runsBeforeWait == 0);
  CHECK(status == LIBPOOL_OK);
  CHECK(awaited.runs == 1);
  CHECK(isBalanced(rig.stats()));
}

}  // namespace
}  // namespace contract
