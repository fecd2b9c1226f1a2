// Submits that wait for room.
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

}  // namespace
}  // namespace contract
