// Changing the options of a live pool.
#include "filling.h"

namespace contract {
namespace {

TEST_CASE("reconfigure changes every tunable option together", "[tuning]") {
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

TEST_CASE("Added core threads start at once for queued tasks, also after shutdown", "[tuning]") {
  Rig rig;
  shapeAfterHolding(rig, 3);
  if (GENERATE(false, true)) libpool_shutdown(rig);
  CHECK(reconfigure(rig, [](auto& options) { options.core_threads = options.max_threads = 8; }) == LIBPOOL_OK);
  CHECK(eventually([&] { return rig.runOrder().size() == 3; }));
  CHECK(shapeOf(rig) == Shape{3, 0});
}

TEST_CASE("Threads above a lowered max_threads leave after their task and take no other", "[tuning]") {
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

TEST_CASE("Idle workers follow a change of options", "[tuning]") {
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

TEST_CASE("A lowered capacity drops nothing and refuses more", "[tuning]") {
  Rig rig;
  shapeAfterHolding(rig, 6);
  must(reconfigure(rig, [](auto& options) { options.queue_capacity = 2; }));
  CHECK(rig.offer(rig.job()) == LIBPOOL_FULL);
  rig.drain();
  CHECK(rig.runOrder() == firstIds(6));
}

TEST_CASE("A changed when_full and grow-first apply to the next submit", "[tuning]") {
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
