// What becomes of a task that finds its pool full: the policies that do not block, and on_full.
#include <algorithm>

#include "filling.h"

namespace contract {
namespace {

TEST_CASE("Reject, the default, leaves the task with the caller", "[when_full]") {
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

TEST_CASE("Caller-runs runs the task inside the call, as a counted task of the pool", "[when_full]") {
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

TEST_CASE("Discard accepts the task and ends it inside the call", "[when_full]") {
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

TEST_CASE("Discard-oldest with core 2, max 5 and capacity 3 runs all of nine tasks but the third", "[when_full]") {
  Rig rig({.core_threads = 2, .max_threads = 5, .queue_capacity = 3, .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  const bool withFutures = GENERATE(false, true);
  for (int i = 0; i < 9; ++i) must(withFutures ? rig.offer(rig.heldJob()) : rig.offerWithoutFuture(rig.heldJob()));
  rig.drain();
  Ids ran = rig.runOrder();
  std::sort(ran.begin(), ran.end());
  CHECK(ran == Ids{0, 1, 3, 4, 5, 6, 7, 8});
  CHECK(rig.stats().discarded == 1);
}

TEST_CASE("Discard-oldest passes over cancelled tasks", "[when_full]") {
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

TEST_CASE("Discard-oldest in a hand-off queue discards the newcomer", "[when_full]") {
  Rig rig({.max_threads = 1, .queue = LIBPOOL_QUEUE_HANDOFF, .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  rig.submit(rig.heldJob());
  CHECK(rig.submit().poll() == LIBPOOL_DISCARDED);
  rig.drain();
  rig.submit(rig.heldJob());
  CHECK(rig.submit().poll() == LIBPOOL_DISCARDED);
}

TEST_CASE("Discard-oldest in a priority queue takes the oldest of the lowest, the newcomer included", "[when_full]") {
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

TEST_CASE("A task's own when_full overrides the pool's", "[when_full]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  CHECK(rig.offer(rig.job({.when_full = LIBPOOL_WHEN_FULL_REJECT})) == LIBPOOL_FULL);
  CHECK(rig.submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS}).ranHere());
  CHECK(rig.submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD}).poll() == LIBPOOL_DISCARDED);
  rig.submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  CHECK(rig.queued.poll() == LIBPOOL_DISCARDED);
}

TEST_CASE("Caller-runs refuses a NEVER_INLINE task", "[when_full]") {
  FullRig rig(LIBPOOL_WHEN_FULL_CALLER_RUNS);
  CHECK(rig.offer(rig.job({.flags = LIBPOOL_TASK_NEVER_INLINE})) == LIBPOOL_FULL);
  CHECK(rig.stats().rejected == 1);
}

TEST_CASE("on_full sees the task on the submitter's thread and chooses the policy", "[when_full]") {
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

TEST_CASE("on_full is called once per submit that finds the pool full and names no policy", "[when_full]") {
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

TEST_CASE("on_full describes a task given to execute", "[when_full]") {
  libpool_task_t seen = {};
  FullRig rig(LIBPOOL_WHEN_FULL_REJECT, {.full = [&](const libpool_task_t& task) { return seen = task, 0U; }});
  CHECK(libpool_execute(rig, doNothing, &seen) == LIBPOOL_FULL);
  CHECK(seen.size == offsetof(libpool_task_t, arg_size));
  CHECK((seen.run == doNothing && seen.call == nullptr && seen.arg == &seen));
}

TEST_CASE("on_full cannot ask a serial pool for caller-runs", "[when_full]") {
  Rig rig({.core_threads = 1, .queue_capacity = 1, .flags = LIBPOOL_POOL_SERIAL},
          {.full = [](auto&) { return LIBPOOL_WHEN_FULL_CALLER_RUNS; }});
  shapeAfterHolding(rig, 2);
  CHECK(rig.offer(rig.job()) == LIBPOOL_INVALID);
}

}  // namespace
}  // namespace contract
