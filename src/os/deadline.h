// Arithmetic on points in time, and spinning up to one.
#pragma once

#include <algorithm>

#include "os/system.h"

namespace libpool::os {

inline constexpr Nanos kMicrosecond = 1000;

// Both are non-negative; the sum saturates.
inline Nanos later(Nanos time, Nanos duration) { return duration >= kForever - time ? kForever : time + duration; }

inline Nanos deadlineAfter(Nanos duration) {
  return duration == kForever ? kForever : later(now(), std::max<Nanos>(duration, 0));
}

inline bool hasPassed(Nanos deadline) { return deadline != kForever && now() >= deadline; }

// Polls for about `budget`, at gaps that grow with the time already spent.
template <typename Predicate>
bool spinUntil(Nanos budget, Predicate done) {
  for (Nanos spent = 0; !done();) {
    if (spent >= budget) return false;
    const Nanos pause = std::max(kShortestSpin, spent / 16);
    spinFor(pause);
    spent += pause;
  }
  return true;
}

// What a waiter spins before it sleeps: less than the sleep and the wake would cost.
template <typename Predicate>
bool spinBriefly(Predicate done) {
  return spinUntil(15 * kMicrosecond, done);
}

}  // namespace libpool::os
