// A lock that one thread, its owner, takes nearly all the time.
//
//   shared   everyone takes an ordinary lock                -> biased  by the owner, after many undisturbed uses
//   biased   the owner only says that it is inside          -> shared  by any other thread that wants the lock
//
// While biased, the owner writes `inside_` and then reads `biased_`, and another thread does the reverse. That needs a
// fence on both sides, and the other thread's heavyBarrier stands in for the owner's.
#pragma once

#include "os/event.h"

namespace libpool::os {

class BiasedLock {
 public:
  // ---- For the owner ----

  // If false, the owner must call lockShared.
  [[nodiscard]] bool tryEnterBiased() {
    inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (ABSL_PREDICT_TRUE(biased_.load(std::memory_order_relaxed))) return true;
    leaveBiased();
    return false;
  }

  // Release: hands the guarded fields to a thread that is taking the bias away.
  void leaveBiased() { inside_.store(false, std::memory_order_release); }

  void lockShared() ABSL_NO_THREAD_SAFETY_ANALYSIS { lock_.lock(); }

  // `mayBias` is called under the lock.
  template <typename Predicate>
  void unlockShared(Predicate mayBias) ABSL_NO_THREAD_SAFETY_ANALYSIS {
    if (ABSL_PREDICT_FALSE(++undisturbedUses_ >= kBiasAfter)) {
      lock_.unlock();
      const bool possible = prepareHeavyBarrier();
      lock_.lock();
      if (std::exchange(undisturbedUses_, 0) != 0 && possible && mayBias())
        biased_.store(true, std::memory_order_relaxed);
    }
    lock_.unlock();
  }

  // ---- For any thread, the owner too ----

  void lock() {
    if (!beginLock()) return;
    heavyBarrier();
    finishLock();
  }

  // The steps of `lock`, so that one barrier can serve many locks. If this returns false, the lock is taken. Otherwise
  // it was biased, and is taken after a heavyBarrier and finishLock.
  [[nodiscard]] bool beginLock() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    lock_.lock();
    undisturbedUses_ = 0;
    if (!biased_.load(std::memory_order_relaxed)) return false;
    biased_.store(false, std::memory_order_relaxed);
    return true;
  }

  void finishLock() {
    const auto ownerIsOut = [&] { return !inside_.load(std::memory_order_acquire); };
    // The owner wakes nobody, and may have been preempted.
    while (!spinBriefly(ownerIsOut)) sleepUntil(deadlineAfter(50 * kMicrosecond));
  }

  void unlock() ABSL_NO_THREAD_SAFETY_ANALYSIS { lock_.unlock(); }

 private:
  Atomic<bool> inside_{false};
  alignas(8) Atomic<bool> biased_{false};  // written under lock_; apart, or its load would wait for the store above
  Lock lock_;
  unsigned undisturbedUses_ = 0;  // guarded by lock_
};

}  // namespace libpool::os
