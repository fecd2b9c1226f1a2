// A busy pool keeps the memory of a burst. It gives that back within a second of going idle, with one wake-up.
#include "machine/meter.h"
#include "scenarios/timed/common.h"

namespace sim {
namespace {

constexpr std::size_t kBurstBytes = 3 << 20;
constexpr std::size_t kIdleBytes = 1500 << 10;  // what an idle pool may keep to use again

// Submits bare tasks until they take kBurstBytes. The pool must have no free worker.
void submitBurst(libpool_t* pool, bool withFutures) {
  const char bytes[256] = {};
  const libpool_task_t task = {
      .size = sizeof task, .run = [](void*) {}, .arg = const_cast<char*>(bytes), .arg_size = sizeof bytes};
  for (std::size_t i = 0; i < kBurstBytes / sizeof bytes; ++i) {
    libpool_future_t* future = nullptr;
    CHECK_EQ(libpool_submit_task(pool, &task, withFutures ? &future : nullptr), LIBPOOL_OK);
    libpool_future_release(future);
  }
}

// Returns once a burst has been queued, from a task or from outside, and has run.
void runBurst(Pool& pool, std::uint32_t workers) {
  const bool withFutures = coinFlip();
  const bool fromTask = coinFlip();
  bool open = false;
  for (std::uint32_t i = fromTask ? 1 : 0; i < workers; ++i) pool.occupyWorker(open);
  const Body burst = [&] { return submitBurst(pool.handle(), withFutures), open = true, 0; };
  fromTask ? void(pool.submit({.body = burst})) : void(burst());
  CHECK_EQ(libpool_wait_idle(pool.handle(), LIBPOOL_FOREVER), LIBPOOL_OK);
}

WEIGHTED_SCENARIO(idlePoolGivesMemoryBackWithOneWakeUp, Kind::kTimed, 10) {
  const std::uint32_t workers = 2 + random().below(2);
  Pool pool({.core = workers, .queue = unboundedQueue(), .onlyJobs = false});
  CHECK_EQ(libpool_prestart(pool.handle()), LIBPOOL_OK);
  if (coinFlip()) pool.submit({.delay = 24 * kHour});
  stopSpuriousWakes();
  const std::size_t before = bytesInUse();
  runBurst(pool, workers);
  // Every worker goes to sleep once more, with the spare memory in view.
  bool open = false;
  for (std::uint32_t i = 0; i < workers; ++i) pool.occupyWorker(open);
  open = true;
  sleep(10 * kMillisecond);
  const std::uint64_t wakeUpsBefore = wakeUps();
  sleep(kSecond - 10 * kMillisecond);
  CHECK(bytesInUse() <= before + kIdleBytes);
  sleep(kHour);
  CHECK(wakeUps() - wakeUpsBefore <= 1);
}

WEIGHTED_SCENARIO(poolWhoseWorkersLeaveGivesMemoryBack, Kind::kTimed, 4) {
  Pool pool({.core = 2,
             .keepAlive = kMoment,
             .queue = unboundedQueue(),
             .flags = LIBPOOL_POOL_CORE_TIMEOUT,
             .onlyJobs = false});
  const std::size_t before = bytesInUse();
  runBurst(pool, 2);
  sleep(kSecond);
  CHECK(bytesInUse() <= before + kIdleBytes);
}

}  // namespace
}  // namespace sim
