// A loop shared between its caller and hidden helper tasks.
//
// Each participant takes ranges from one counter until none is left. The caller then cancels the helpers that have not
// started and waits for the rest, so the loop never depends on a worker being free.
#include "calls/parallel_for.h"

#include <array>
#include <span>

#include "calls/cancel.h"

namespace libpool {
namespace {

constexpr std::size_t kMostHelpers = 255;

// With no grain given, a range is a share of what is left: long ranges while there is much to balance against them,
// and short ones toward the end, where one long range would leave the others idle.
constexpr std::size_t kSharesOfRest = 4;
constexpr std::size_t kShortestShareOfAll = 64;

class Loop {
 public:
  Loop(PoolIdentity& pool, std::size_t count, std::size_t grain, LoopBody body, void* argument,
       std::size_t participants)
      : pool_(pool),
        leader_(leaderFor(pool)),
        count_(count),
        shortest_(grain != 0 ? grain : std::max<std::size_t>(count / (participants * kShortestShareOfAll), 1)),
        shares_(grain != 0 ? SIZE_MAX : participants * kSharesOfRest),
        body_(body),
        argument_(argument) {}

  static void takePart(void* self) {
    Loop& loop = *static_cast<Loop*>(self);
    libpool_status_t status = LIBPOOL_ABORTED;
    const absl::Cleanup record = [&] { loop.stopUnlessOk(status); };
    ThreadScope scope(loop.pool_, ThreadScope::Role::kLoop);
    scope.leader = loop.leader_;
    scope.running = true;
    const absl::Cleanup stopListening = [&] {
      if (scope.listening) interrupts::stopListening(scope);
    };
    catchExceptions([&] { status = loop.runRanges(); });
  }

  // Once every participant has ended.
  [[nodiscard]] libpool_status_t status() const { return status_.load(std::memory_order_relaxed); }

 private:
  // An outer loop of the same pool adds no interrupt of its own.
  static ThreadScope* leaderFor(const PoolIdentity& pool) {
    ThreadScope* caller = ThreadScope::runningTask();
    return caller != nullptr && caller->leader != nullptr && &caller->pool == &pool ? caller->leader : caller;
  }

  libpool_status_t runRanges() {
    // Relaxed: the counter only shares out indices. What the bodies wrote reaches the caller through the helpers' ends.
    for (std::size_t begin = next_.load(std::memory_order_relaxed); begin < count_;) {
      const std::size_t rest = count_ - begin;
      const std::size_t end = begin + std::min(rest, std::max(shortest_, rest / shares_));
      if (!next_.compare_exchange_weak(begin, end, std::memory_order_relaxed, std::memory_order_relaxed)) continue;
      if (body_(argument_, begin, end) != 0) return LIBPOOL_FAILED;
      begin = next_.load(std::memory_order_relaxed);
    }
    return LIBPOOL_OK;
  }

  void stopUnlessOk(libpool_status_t status) {
    if (status == LIBPOOL_OK) return;
    next_.store(count_, std::memory_order_relaxed);
    libpool_status_t first = LIBPOOL_OK;
    status_.compare_exchange_strong(first, status, std::memory_order_relaxed, std::memory_order_relaxed);
  }

  PoolIdentity& pool_;
  ThreadScope* const leader_;
  const std::size_t count_;
  const std::size_t shortest_;
  const std::size_t shares_;
  const LoopBody body_;
  void* const argument_;
  os::Atomic<std::size_t> next_{0};
  os::Atomic<libpool_status_t> status_{LIBPOOL_OK};
};

void runWithHelpers(Executor& pool, Loop& loop, std::size_t wanted) {
  std::array<TaskRecord*, kMostHelpers> helpers;  // NOLINT(cppcoreguidelines-pro-type-member-init): the first `asked`
  std::size_t asked = 0;
  const auto run = [&] {
    for (bool mayAddMore = true; asked < wanted && mayAddMore;)
      pool.addLoopHelper(Loop::takePart, &loop, helpers[asked++] = nullptr, mayAddMore);
    Loop::takePart(&loop);
  };
  tryFinally(run, [&] {
    if (asked > 0 && helpers[asked - 1] == nullptr) --asked;
    const absl::Cleanup awaitAll = [&] {
      for (TaskRecord* helper : std::span(helpers.data(), asked)) {
        helper->await(os::kForever);
        helper->release();
      }
    };
    std::size_t next = 0;
    repeatWhile([&] { return next < asked && (cancel(*helpers[next++], TaskRecord::Reason::kCancel), true); });
  });
}

}  // namespace

libpool_status_t parallelFor(Executor& pool, std::size_t count, std::size_t grain, LoopBody body, void* argument) {
  if (!ThreadScope::hasStackForSubtask()) return LIBPOOL_NO_MEMORY;
  libpool_status_t status = LIBPOOL_SHUT_DOWN;
  pool.whileRunning([&](const libpool_options_t& live) {
    // The caller stands in for one worker. A pool grows beyond its core only while there are CPUs to gain.
    const std::size_t width = live.max_threads > live.core_threads
                                  ? std::clamp(pool.cpuCount(), live.core_threads, live.max_threads)
                                  : live.max_threads;
    const std::size_t laterRanges =
        count == 0 || hasFlag(live, LIBPOOL_POOL_SERIAL) ? 0 : (count - 1) / std::max<std::size_t>(grain, 1);
    const std::size_t wanted = std::min({std::max<std::size_t>(width - 1, 1), laterRanges, kMostHelpers});
    Loop loop(pool, count, grain, body, argument, wanted + 1);
    os::checkers::ignoreRaces(&loop, sizeof loop);
    runWithHelpers(pool, loop, wanted);
    status = loop.status();
  });
  return status;
}

}  // namespace libpool
