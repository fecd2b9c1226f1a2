#include "os/lock.h"

#include "os/event.h"

namespace libpool::os {

void Lock::lockEagerly() {
  for (int attempt = 0; attempt < 4; ++attempt) {
    spinFor(kShortestSpin);
    if (tryLock()) return;
  }
  lock();
}

void Lock::giveWay() {
  unlock();
  spinFor(kMicrosecond);
  lock();
}

void Lock::napUnlocked() {
  unlock();
  sleepUntil(deadlineAfter(20 * kMicrosecond));
  lock();
}

void Lock::lockContended() {
  for (Nanos pause = kMicrosecond; pause <= 8 * kMicrosecond; pause *= 2) {
    spinFor(pause);
    if (tryLock()) return;
  }
  // Stays contended once taken: another thread may be asleep behind this one.
  while (word_.exchange(kContended, std::memory_order_acquire) != kFree) futexNap(word_, kContended);
}

}  // namespace libpool::os
