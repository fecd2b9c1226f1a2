#pragma once

#include <algorithm>
#include <cstdint>

#include "libpool.h"

namespace libpool {

enum class RunState : std::uint32_t {
  kRunning = LIBPOOL_STATE_RUNNING,
  kShutdown = LIBPOOL_STATE_SHUTDOWN,
  kStop = LIBPOOL_STATE_STOP,
  kTidying = LIBPOOL_STATE_TIDYING,
  kTerminated = LIBPOOL_STATE_TERMINATED,
};

// The control word: the run state above the worker count. No system can start enough threads to fill the count.
class Control {
 public:
  Control() = default;
  explicit Control(std::uint32_t word) : word_(word) {}

  [[nodiscard]] std::uint32_t word() const { return word_; }
  [[nodiscard]] RunState state() const { return static_cast<RunState>(word_ >> kCountBits); }
  [[nodiscard]] std::uint32_t workers() const { return word_ & ((1U << kCountBits) - 1); }

  [[nodiscard]] Control withWorkers(int change) const { return Control(word_ + static_cast<std::uint32_t>(change)); }

  // The state never goes back.
  [[nodiscard]] Control advancedTo(RunState target) const {
    return Control(static_cast<std::uint32_t>(std::max(state(), target)) << kCountBits | workers());
  }

 private:
  static constexpr int kCountBits = 29;

  std::uint32_t word_ = 0;
};

}  // namespace libpool
