// A loop shared between its caller and hidden helper tasks.
//
// Each participant takes ranges from one counter until none is left. The caller then cancels the helpers that have not
// started and waits for the rest, so the loop never depends on a worker being free.
#include <array>
#include <span>

#include "executor/executor.h"
#include "os/cpu_count.h"
#include "task/callback.h"

namespace libpool {
namespace {

constexpr std::size_t kMostHelpers = 255;

// With no grain given, a range is a share of what is left: long ranges while there is much to balance against them,
// and short ones toward the end, where one long range would leave the others idle.
constexpr std::size_t kSharesOfRest = 4;
constexpr std::size_t kShortestShareOfAll = 64;

class Loop {
 public:
  Loop(Executor& pool, std::size_t count, std::size_t grain, Executor::LoopBody body, void* argument,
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
    Frame frame(loop.pool_, Frame::Role::kLoop);
    frame.leader = loop.leader_;
    frame.running = true;
    const absl::Cleanup stopListening = [&] {
      if (frame.listening) Executor::stopListening(frame);
    };
    shield([&] { status = loop.runRanges(); });
  }

  // Once every participant has ended.
  [[nodiscard]] libpool_status_t status() const { return status_.load(std::memory_order_relaxed); }

 private:
  // An outer loop of the same pool adds no interrupt of its own.
  static Frame* leaderFor(const Executor& pool) {
    Frame* caller = Frame::runningTask();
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

  Executor& pool_;
  Frame* const leader_;
  const std::size_t count_;
  const std::size_t shortest_;
  const std::size_t shares_;
  const Executor::LoopBody body_;
  void* const argument_;
  os::Atomic<std::size_t> next_{0};
  os::Atomic<libpool_status_t> status_{LIBPOOL_OK};
};

}  // namespace

libpool_status_t Executor::parallelFor(std::size_t count, std::size_t grain, LoopBody body, void* argument) {
  if (!Frame::hasStackForSubtask()) return LIBPOOL_NO_MEMORY;
  submitLock_.lock();
  if (state() != RunState::kRunning) {
    submitLock_.unlock();
    return LIBPOOL_SHUT_DOWN;
  }
  ++pins_;
  const std::uint32_t coreThreads = tuning_.core_threads;
  const std::uint32_t maxThreads = tuning_.max_threads;
  submitLock_.unlock();

  // The caller stands in for one worker. A pool grows beyond its core only while there are CPUs to gain.
  if (maxThreads > coreThreads && cpus_.load(std::memory_order_relaxed) == 0) {
    cpus_.store(os::cpuCount(), std::memory_order_relaxed);
  }
  const std::size_t width = std::clamp(cpus_.load(std::memory_order_relaxed), coreThreads, maxThreads);
  const std::size_t laterRanges = count == 0 || serial() ? 0 : (count - 1) / std::max<std::size_t>(grain, 1);
  const std::size_t wanted = std::min({std::max<std::size_t>(width - 1, 1), laterRanges, kMostHelpers});

  Loop loop(*this, count, grain, body, argument, wanted + 1);
  os::checkers::ignoreRaces(&loop, sizeof loop);
  std::array<Task*, kMostHelpers> helpers;  // NOLINT(cppcoreguidelines-pro-type-member-init): the first `recruited`
  std::size_t recruited = 0;

  const auto recruit = [&] {
    Task* helper = createRecord({.run = Loop::takePart, .arg = &loop}, Task::kHidden | Task::kExempt, 1);
    if (helper == nullptr) return false;
    Worker* worker = nullptr;
    {
      os::Wake wake;
      const os::Locked locked(submitLock_);
      if (state() != RunState::kRunning || !queue_.reserve()) {
        helper->free();
        return false;
      }
      helpers[recruited++] = helper;
      os::checkers::release(helper->startToken());
      if (enqueueExempt(*helper, wake)) worker = reserveWorker();
    }
    if (worker == nullptr || addWorker(*worker)) return true;
    rescueQueue(true);  // now: the loop may be long, or wait for one of those tasks
    return false;
  };
  const auto dismiss = [&] {
    const absl::Cleanup awaitAll = [&] {
      for (Task* helper : std::span(helpers.data(), recruited)) {
        helper->await(os::kForever);
        os::checkers::acquire(helper->endToken());
        helper->release();
      }
    };
    std::size_t next = 0;
    repeatWhile([&] {
      if (next == recruited) return false;
      cancel(*helpers[next++], Task::Reason::kCancel);
      return true;
    });
  };
  whilePinned(Frame::Role::kCallback, [&] {
    andThen(
        [&] {
          while (recruited < wanted && recruit()) {
          }
          Loop::takePart(&loop);
        },
        dismiss);
  });
  return loop.status();
}

}  // namespace libpool
