// What pending and cancelled timers cost in memory, CPU and threads.
#include "scenarios/timed/common.h"

namespace sim {
namespace {

SCENARIO(cancelledTimersFreeTheirMemoryWithinASecond, Kind::kTimed) {
  constexpr int kTimers = 30'000;
  constexpr std::size_t kSpareBytes = 1500 << 10;  // a pool keeps about 1 MiB of blocks to use again
  Pool pool({.core = 1});
  pool.submit({.delay = kHour});
  settle();
  const std::size_t before = bytesInUse();
  for (int i = 0; i < kTimers; ++i) pool.submit({.future = true, .delay = kHour + random().below(1000) * kSecond});
  CHECK(bytesInUse() > before + kSpareBytes);
  for (Job& job : pool.jobs()) {
    if (job.future != nullptr) CHECK(job.cancel(false));
    job.release();
  }
  sleep(kSecond);
  CHECK(bytesInUse() <= before + kSpareBytes);
}

SCENARIO(finishedTaskLeavesNoDeadlineBehind, Kind::kTimed) {
  Pool pool({.core = 1});
  const auto runOne = [&pool] {
    pool.submit({.timeout = kHour});
    settle();
  };
  runOne();
  const std::size_t before = bytesInUse();
  for (int i = 0; i < 1000; ++i) runOne();
  CHECK(bytesInUse() <= before + (16 << 10));
}

SCENARIO(idlePoolWithADistantTimerUsesNoCpu, Kind::kTimed) {
  Pool pool({.core = 0, .max = 2, .keepAlive = kSecond});
  Job& job = pool.submit({.delay = 24 * kHour});
  pool.submit({});
  sleep(kHour);
  CHECK_EQ(pool.settledStats().threads, 0);
  settle();
  const std::uint64_t before = steps();
  sleep(22 * kHour);
  CHECK_EQ(steps(), before);
  pool.awaitJobs();
  checkStarts(job, {24 * 3600});
}

SCENARIO(onlyAPoolThatSchedulesHasATimerThread, Kind::kTimed) {
  Pool pool({.core = 2});
  for (int i = 0; i < 3; ++i) CHECK_EQ(pool.submit({.future = true}).get(kSecond), LIBPOOL_OK);
  CHECK_EQ(liveThreads(), 1 + 2);
  inParallel({[&] { pool.submit({.delay = kHour}); }, [&] { pool.submit({.delay = kHour}); }});
  CHECK_EQ(pool.settledStats().threads, 2);
  CHECK_EQ(liveThreads(), 1 + 2 + 1);
}

}  // namespace
}  // namespace sim
