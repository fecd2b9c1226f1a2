// What others may see of a worker between two tasks: after it reported one, and before it runs the next.
#include <pthread.h>

#include "scenarios/races/common.h"

namespace sim {
namespace {

WEIGHTED_SCENARIO(pollForIdleAfterTheLastReport, Kind::kRace, 3) {
  Pool pool({.core = oneOrTwo()});
  for (int round = 0; round < 2; ++round) {
    CHECK_EQ(pool.submit({.future = true}).get(), LIBPOOL_OK);
    CHECK_EQ(libpool_wait_idle(pool.handle(), 0), LIBPOOL_OK);
  }
}

WEIGHTED_SCENARIO(growthAfterTheLastReport, Kind::kRace, 3) {
  Pool pool({.core = 1, .mayUseFactory = false});
  CHECK_EQ(pool.submit({.future = true}).get(), LIBPOOL_OK);
  const auto growFirst = [](libpool_options_t& options) {
    options.max_threads = 2;
    options.flags = LIBPOOL_POOL_GROW_FIRST;
  };
  CHECK_EQ(pool.reconfigure(growFirst), LIBPOOL_OK);
  CHECK_EQ(pool.submit({.future = true}).get(), LIBPOOL_OK);
  CHECK_EQ(pool.stats().threads, 1U);
}

// A worker that has just taken work may start another, and spawn_thread may end the thread that calls it.
WEIGHTED_SCENARIO(threadExitBetweenTakingAndRunning, Kind::kRace, 8) {
  Pool pool({.core = 3, .queue = kStealing});
  bool ended = false;
  pool.meddleWith([&] {
    if (currentThread() != 0 && !exiting() && coinFlip() && !std::exchange(ended, true)) pthread_exit(nullptr);
  });
  pool.joinTree(4, [&] { return coinFlip() ? pool.offer(anyTask()), 0 : 0; });
  pool.awaitJobs();
  pool.destroy();
}

}  // namespace
}  // namespace sim
