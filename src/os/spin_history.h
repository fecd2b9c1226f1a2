#pragma once

#include <algorithm>

#include "os/deadline.h"

namespace libpool::os {

// Spins for waiters for as long as that pays. It does not when tasks are long, or the other thread needs this CPU;
// each spin in vain then doubles the number of waits that go straight to sleep.
//
// Relaxed, with no read-modify-write: a lost update costs one spin more or less.
class SpinHistory {
 public:
  template <typename Predicate>
  void spinUntil(Predicate done) {
    if (const unsigned skips = skips_.load(std::memory_order_relaxed); skips > 0) {
      return skips_.store(skips - 1, std::memory_order_relaxed);
    }
    const unsigned old = penalty_.load(std::memory_order_relaxed);
    const unsigned penalty = spinBriefly(done) ? 0 : std::min(2 * old + 1, kHighestPenalty);
    if (penalty != old) penalty_.store(penalty, std::memory_order_relaxed);
    if (penalty > 1) skips_.store(penalty / 2, std::memory_order_relaxed);
  }

 private:
  static constexpr unsigned kHighestPenalty = 127;

  Atomic<unsigned> penalty_{0};
  Atomic<unsigned> skips_{0};
};

}  // namespace libpool::os
