// One worker's judgement of whether, and how, to poll for work before it sleeps.
#pragma once

#include <algorithm>

#include "os/back_off.h"
#include "os/deadline.h"

namespace libpool {

class SpinAdvisor {
 public:
  // Longer than it takes to wake a thread, or a worker and a waiter that once both slept would keep missing each other.
  static constexpr os::Nanos kBudget = 50 * os::kMicrosecond;

  // Tasks that come faster than this cost less than moving the queue's cache lines to another worker.
  static constexpr os::Nanos kTinyTask = 120;
  static constexpr os::Nanos kProbe = 2 * os::kMicrosecond;
  static constexpr os::Nanos kLongestSpinAside = 16 * os::kMicrosecond;
  static constexpr os::Nanos kLongestAside = 200 * os::kMicrosecond;

  // At a collision with another worker: whether to pause, and see how fast the others are without this one.
  [[nodiscard]] bool probeIsDue() { return !probing_.skipChance(); }
  void probed(bool tiny) { probing_.noteTry(tiny); }

  [[nodiscard]] bool worthwhile() const { return !spinning_.isWaiting(); }

  // Every poll takes a cache line from the submitter. In a stream of tasks it pays to let some pile up first.
  [[nodiscard]] os::Nanos nextGap() {
    const bool streaming = taken_ > 1 && static_cast<os::Nanos>(taken_) * kStreamPace >= gap_;
    gap_ = streaming ? std::clamp(2 * gap_, 2 * kStreamPace, kLongestGap) : os::kShortestSpin;
    taken_ = 0;
    return gap_;
  }

  // The first poll found nothing: that was a burst, not a stream.
  void streamEnded() { gap_ = os::kShortestSpin; }

  void tookTask() { ++taken_; }

  void spun(bool found) { spinning_.noteTry(found); }

  // Only a short sleep is a chance that a spin might have won.
  void slept(os::Nanos duration) {
    if (duration < 4 * kBudget) spinning_.skipChance();
  }

 private:
  static constexpr os::Nanos kStreamPace = 200;
  static constexpr os::Nanos kLongestGap = 8 * os::kMicrosecond;

  std::uint64_t taken_ = 0;  // since the last search
  os::Nanos gap_ = os::kShortestSpin;
  os::BackOff probing_;
  os::BackOff spinning_;
};

}  // namespace libpool
