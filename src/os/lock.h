// A one-word lock for very short critical sections.
//
// States: free -> held -> (a thread is about to sleep) contended -> free.
//
// - A thread that finds it held stays away for microseconds at a time, so that the holder does a run of operations on a
//   warm cache line. Then it sleeps, since the holder may have been preempted.
// - unlock is a load and a store, which cost half as much as an exchange. If the holder is preempted between the two,
//   it misses a new sleeper. So sleepers only nap, and look again by themselves.
// - unlock touches nothing after its store, so the next holder may free the lock.
#pragma once

#include "absl/base/optimization.h"
#include "absl/base/thread_annotations.h"
#include "os/inlining.h"
#include "os/system.h"

namespace libpool::os {

class ABSL_LOCKABLE Lock {
 public:
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    if (ABSL_PREDICT_FALSE(!tryLock())) lockContended();
  }

  // For a lock that is likely to be free again at once, where the usual back-off would idle the thread for nothing.
  void lockEagerly() ABSL_EXCLUSIVE_LOCK_FUNCTION() ABSL_NO_THREAD_SAFETY_ANALYSIS;

  [[nodiscard]] bool tryLock() ABSL_EXCLUSIVE_TRYLOCK_FUNCTION(true) {
    std::uint32_t expected = kFree;
    return word_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire, std::memory_order_relaxed);
  }

  void unlock() ABSL_UNLOCK_FUNCTION() {
    const bool contended = word_.load(std::memory_order_relaxed) == kContended;
    // Release: hands the guarded fields to the next holder.
    word_.store(kFree, std::memory_order_release);
    if (ABSL_PREDICT_FALSE(contended)) futexWake(&word_, 1);
  }

  // Between two steps of a long job: drops the lock for long enough that a waiting thread can take it.
  void giveWay() ABSL_EXCLUSIVE_LOCKS_REQUIRED(this);
  // Drops the lock and sleeps a moment, for a thread that is about to do something and wakes nobody when it has.
  void napUnlocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(this);

 private:
  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kHeld = 1;
  static constexpr std::uint32_t kContended = 2;

  LIBPOOL_SLOW_PATH void lockContended() ABSL_NO_THREAD_SAFETY_ANALYSIS;

  FutexWord word_{kFree};
};

class ABSL_SCOPED_LOCKABLE Locked {
 public:
  explicit Locked(Lock& lock) ABSL_EXCLUSIVE_LOCK_FUNCTION(lock) : lock_(lock) { lock.lock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() ABSL_UNLOCK_FUNCTION() { lock_.unlock(); }

 private:
  Lock& lock_;
};

}  // namespace libpool::os
