// Submits that wait for room.
#include <deque>

#include "filling.h"

namespace contract {
namespace {

TEST_CASE("A blocked submit is accepted as soon as there is room", "[blocking]") {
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

TEST_CASE("A blocked submit to a hand-off queue is accepted when a worker is free", "[blocking]") {
  Rig rig({.max_threads = 1, .queue = LIBPOOL_QUEUE_HANDOFF, .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  rig.occupy();
  BlockedSubmit first(rig, rig.job());
  BlockedSubmit second(rig, rig.job());
  rig.openGates();
  CHECK(first.answer() == LIBPOOL_OK);
  CHECK(second.answer() == LIBPOOL_OK);
}

TEST_CASE("Shutdown ends every blocked submit", "[blocking]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  BlockedSubmit first(rig, rig.job());
  BlockedSubmit second(rig, rig.job());
  SECTION("shutdown") { libpool_shutdown(rig); }
  SECTION("shutdown_now") { libpool_shutdown_now(rig, nullptr, nullptr); }
  CHECK(first.answer() == LIBPOOL_SHUT_DOWN);
  CHECK(second.answer() == LIBPOOL_SHUT_DOWN);
  CHECK(rig.stats().rejected == 2);
}

TEST_CASE("Cancelling a group ends its blocked submits and no others", "[blocking]") {
  const Group group = makeGroup();
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  BlockedSubmit outsider(rig, rig.job());
  BlockedSubmit member(rig, rig.job({.group = group}));
  libpool_group_cancel(group, 0);
  CHECK(member.answer() == LIBPOOL_CANCELLED);
  CHECK(libpool_group_wait(group, 0) == LIBPOOL_CANCELLED);
  rig.openGates();
  CHECK(outsider.answer() == LIBPOOL_OK);
}

TEST_CASE("A blocked submit gives up after block_timeout_ns", "[blocking]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  const int64_t start = nowNs();
  CHECK(rig.offer(rig.job({.block_timeout_ns = kMoment})) == LIBPOOL_TIMEOUT);
  CHECK(nowNs() - start >= kMoment);
  CHECK(rig.stats().rejected == 1);
}

TEST_CASE("A task's deadline bounds its blocked submit", "[blocking]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  const libpool_task_t limits = GENERATE(libpool_task_t{.timeout_ns = kMoment, .block_timeout_ns = kHangNs},
                                         libpool_task_t{.timeout_ns = kHangNs, .block_timeout_ns = kMoment},
                                         libpool_task_t{.timeout_ns = kMoment});
  const int64_t start = nowNs();
  BlockedSubmit blocked(rig, rig.job(limits));
  REQUIRE(eventually([&] { return rig.stats().rejected == 1; }, kHang / 2));
  CHECK(blocked.answer() == LIBPOOL_TIMEOUT);
  CHECK(nowNs() - start >= kMoment);
  CHECK(rig.stats().accepted == 2);
}

TEST_CASE("Blocked submitters get places in the order they came, around one that leaves", "[blocking]") {
  const uint32_t queue = eachOrderedQueue();
  const uint64_t capacity = queue == LIBPOOL_QUEUE_HANDOFF ? 0 : GENERATE(1, 4);
  const int leaver = GENERATE(0, 5, 11);
  const Group group = makeGroup();
  Rig rig({.core_threads = 1, .queue_capacity = capacity, .queue = queue, .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  shapeAfterHolding(rig, 1 + static_cast<int>(capacity));
  Ids expected = firstIds(1 + static_cast<int>(capacity));
  std::deque<BlockedSubmit> line;
  for (int i = 0; i < 12; ++i) {
    Job& job = rig.job({.group = i == leaver ? group.get() : nullptr});
    line.emplace_back(rig, job);
    if (i != leaver) expected.push_back(job.id);
  }
  libpool_group_cancel(group, 0);
  rig.openGates();
  for (int i = 0; i < 12; ++i) CHECK(line[i].answer() == (i == leaver ? LIBPOOL_CANCELLED : LIBPOOL_OK));
  rig.drain();
  CHECK(rig.runOrder() == expected);
}

TEST_CASE("No newcomer takes the place that has come free for a blocked submitter", "[blocking]") {
  enum Room { kCancel, kMoreCapacity, kMoreThreads };
  const Room room = GENERATE(as<Room>{}, kCancel, kMoreCapacity, kMoreThreads);
  CAPTURE(room);
  for (int round = 0; round < 10; ++round) {
    FullRig rig(LIBPOOL_WHEN_FULL_REJECT);
    BlockedSubmit blocked(rig, rig.heldJob({.block_timeout_ns = kHangNs, .when_full = LIBPOOL_WHEN_FULL_BLOCK}));
    const libpool_task_t plain = {.size = sizeof(plain), .run = doNothing};
    Job& newcomer = rig.job();
    if (room == kCancel) libpool_future_cancel(rig.queued.future, 0);
    if (room == kMoreCapacity) must(reconfigure(rig, [](auto& options) { options.queue_capacity = 2; }));
    if (room == kMoreThreads) must(reconfigure(rig, [](auto& options) { options.max_threads = 2; }));
    const std::vector<libpool_status_t> answers = {libpool_execute(rig, doNothing, nullptr), rig.offer(newcomer),
                                                   libpool_submit_batch(rig, &plain, &plain.arg, 1, nullptr)};
    CHECK(answers == std::vector<libpool_status_t>(3, LIBPOOL_FULL));
    rig.openGates();
    CHECK(blocked.answer() == LIBPOOL_OK);
  }
}

TEST_CASE("A producer that never pauses does not pass one that blocked before it", "[blocking]") {
  FullRig rig(LIBPOOL_WHEN_FULL_BLOCK);
  Job& patient = rig.job();
  BlockedSubmit blocked(rig, patient);
  rig.openGates();
  for (int i = 0; i < 100; ++i) must(rig.offerWithoutFuture(rig.job()));
  CHECK(blocked.answer() == LIBPOOL_OK);
  rig.drain();
  CHECK(rig.runOrder() == firstIds(103));
}

}  // namespace
}  // namespace contract
