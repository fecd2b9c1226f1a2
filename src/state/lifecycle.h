// A pool's run state, and what keeps it from terminating. Guarded by the submit lock, except where it says otherwise.
//
// The states only advance:
//
//   RUNNING    accepts tasks                      -> SHUTDOWN  by shutdown, or once idle after destroy
//   SHUTDOWN   runs what it has accepted          -> STOP      by shutdownNow, from either of these
//   STOP       interrupts, and starts no task     -> TIDYING   from SHUTDOWN or STOP, with no task, worker or pin left
//   TIDYING    runs on_terminated                 -> TERMINATED
#pragma once

#include <cassert>

#include "absl/functional/function_ref.h"
#include "libpool.h"
#include "os/event.h"
#include "os/memory.h"

namespace libpool {

enum class RunState : std::uint32_t {
  kRunning = LIBPOOL_STATE_RUNNING,
  kShutdown = LIBPOOL_STATE_SHUTDOWN,
  kStop = LIBPOOL_STATE_STOP,
  kTidying = LIBPOOL_STATE_TIDYING,
  kTerminated = LIBPOOL_STATE_TERMINATED,
};

// The right to use a pool with its locks dropped. The pool does not terminate until every pin is given back.
class [[nodiscard]] Pin {
 public:
  Pin() = default;
  Pin(Pin&& other) noexcept : held_(std::exchange(other.held_, false)) {}
  Pin& operator=(Pin&& other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~Pin() { assert(!held_); }

  explicit operator bool() const { return held_; }

 private:
  friend class Lifecycle;

  bool held_ = false;
};

class Lifecycle {
 public:
  // Needs no lock. Acquire: what was written before the change.
  [[nodiscard]] RunState state() const { return state_.load(std::memory_order_acquire); }
  [[nodiscard]] bool running() const { return state() == RunState::kRunning; }

  // False if the pool is already that far.
  bool advanceTo(RunState target) {
    if (state() >= target) return false;
    assert(target != RunState::kTidying || (!running() && !pinned()));
    state_.store(target, std::memory_order_release);
    if (target == RunState::kTerminated) terminated_.notifyAll();
    return true;
  }

  Pin pin() {
    Pin made;
    made.held_ = true;
    ++pins_;
    return made;
  }

  void unpin(Pin given) {
    assert(given && pins_ > 0);
    given.held_ = false;
    --pins_;
  }

  [[nodiscard]] bool pinned() const { return pins_ > 0; }

  // destroy was called: the pool shuts down once it is idle.
  void close(bool freesItself) {
    closing_ = true;
    freesItself_ = freesItself;
    idleWatchers_.fetch_add(1, std::memory_order_relaxed);
  }
  [[nodiscard]] bool closing() const { return closing_; }
  [[nodiscard]] bool freesItself() const { return freesItself_; }
  [[nodiscard]] bool acceptsTimers() const { return running() && !closing_; }

  // Without the lock this is only a hint.
  [[nodiscard]] bool idleIsAwaited() const { return idleWatchers_.load(std::memory_order_relaxed) > 0; }
  void noteIdle() {
    ++timesIdle_;
    becameIdle_.notifyAll();
    if (closing_) advanceTo(RunState::kShutdown);
  }

  // These two drop `lock` while they wait, and return false at the deadline.
  bool awaitIdle(os::Lock& lock, os::Nanos deadline, os::Event::Spin spin, absl::FunctionRef<bool()> isIdle)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock) {
    // A moment of idleness counts, even if new tasks have come by the time this thread wakes.
    for (const std::uint64_t before = timesIdle_; timesIdle_ == before && !isIdle();) {
      if (os::hasPassed(deadline)) return false;
      idleWatchers_.fetch_add(1, std::memory_order_relaxed);
      becameIdle_.wait(lock, deadline, spin);
      idleWatchers_.fetch_sub(1, std::memory_order_relaxed);
    }
    return true;
  }

  bool awaitTermination(os::Lock& lock, os::Nanos deadline) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock) {
    while (state() != RunState::kTerminated && !os::hasPassed(deadline)) terminated_.wait(lock, deadline);
    return state() == RunState::kTerminated;
  }

 private:
  // Workers poll these two, so they lie apart from the fields that change often.
  os::Atomic<RunState> state_{RunState::kRunning};
  os::Atomic<std::uint32_t> idleWatchers_{0};  // wait_idle calls, and destroy

  alignas(os::kCacheLine) std::uint64_t pins_ = 0;
  std::uint64_t timesIdle_ = 0;  // while someone watched
  bool closing_ = false;
  bool freesItself_ = false;
  os::Event becameIdle_;
  os::Event terminated_;
};

}  // namespace libpool
