// The two steps of the wake-up protocol that lie on the fast path. See idle.cpp.
#pragma once

#include "executor/executor.h"

namespace libpool {

// The parts of searchers_: the search tokens, and a copy of whether the list of sleepers has any.
inline constexpr std::uint32_t kHasSleepers = 1;
inline constexpr std::uint32_t kSpinning = 2;
inline constexpr std::uint32_t kAside = 4;
inline constexpr std::uint32_t kWoken = 8;

inline os::Wake Executor::signalWork() {
  if (sleepers_.empty()) return {};
  // A write, not a load: a searcher that gives up its token later reads from it, and so sees the task just queued.
  if (ABSL_PREDICT_TRUE(searchers_.fetch_add(0, std::memory_order_acq_rel) != kHasSleepers)) return {};
  // The most recent sleeper, so that the others can reach their keep-alive.
  return wakeWorker(*sleepers_.front());
}

inline bool Executor::takeNext(Runner& runner, Job& job) {
  if (runner.busy) finished_.add(1);
  const bool servesLine = roomWatched_;
  // Read under the lock that shutdownNow takes for each eviction: no task starts behind one that was handed back.
  runner.busy = !leaveAsked_.load(std::memory_order_relaxed) && queue_.take(job, Task::Phase::kRunning);
  takeLock_.unlock();
  if (ABSL_PREDICT_FALSE(servesLine)) lockAndServeRoomLine();
  return runner.busy;
}

}  // namespace libpool
