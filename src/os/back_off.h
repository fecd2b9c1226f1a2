// Decides whether a gamble, such as spinning, is worth another try. Each loss in a row doubles the number of chances
// that are let go, and a win ends that.
//
// Relaxed, with no read-modify-write: if threads share it, a lost update costs one try more or less.
#pragma once

#include <algorithm>

#include "os/atomic.h"

namespace libpool::os {

class BackOff {
 public:
  [[nodiscard]] bool isWaiting() const { return chancesToSkip_.load(std::memory_order_relaxed) > 0; }

  // True if this chance is one to let go.
  bool skipChance() {
    const unsigned left = chancesToSkip_.load(std::memory_order_relaxed);
    if (left > 0) chancesToSkip_.store(left - 1, std::memory_order_relaxed);
    return left > 0;
  }

  void noteTry(bool won) {
    const unsigned old = penalty_.load(std::memory_order_relaxed);
    const unsigned penalty = won ? 0 : std::min(2 * old + 1, kHighestPenalty);
    if (penalty != old) penalty_.store(penalty, std::memory_order_relaxed);
    if (penalty > 1) chancesToSkip_.store(penalty / 2, std::memory_order_relaxed);
  }

 private:
  static constexpr unsigned kHighestPenalty = 127;

  Atomic<unsigned> penalty_{0};
  Atomic<unsigned> chancesToSkip_{0};
};

}  // namespace libpool::os
