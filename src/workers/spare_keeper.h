// The workers' promise to free the pool's spare blocks. Guarded by the submit lock.
//
// The stock keeps every block while a worker is awake, or while one sleeper has the duty to wake once and free the
// surplus. The time for that is not pushed back by more work, so a pool that is seldom idle gives memory back too.
#pragma once

#include "os/blocks.h"
#include "workers/worker.h"

namespace libpool {

class SpareKeeper {
 public:
  explicit SpareKeeper(os::BlockStock& blocks) : blocks_(blocks) {}

  // When it starts, and after each sleep.
  void noteAwake(const Worker& worker) {
    if (onDuty_ == &worker) onDuty_ = nullptr;
    setKeeping(true);
  }

  // For a worker that is about to sleep: when it must wake and call beginFreeing, or never.
  os::Nanos noteSleep(const Worker& worker, bool allSleep, os::Nanos now) {
    if (onDuty_ != nullptr && onDuty_ != &worker) return os::kForever;
    if (!blocks_.mayHaveSurplus()) {
      beginFreeing(worker, allSleep);
      return os::kForever;
    }
    onDuty_ = &worker;
    if (freeAt_ == os::kForever) freeAt_ = now + os::BlockStock::kKeepingTime;
    return freeAt_;
  }

  // Also for a worker that retires. True if it must go on to free the surplus, with no lock.
  bool beginFreeing(const Worker& worker, bool allSleep) {
    if (onDuty_ != nullptr && onDuty_ != &worker) return false;
    onDuty_ = nullptr;
    freeAt_ = os::kForever;
    if (allSleep) setKeeping(false);
    return true;
  }

 private:
  void setKeeping(bool keeps) {
    if (std::exchange(keeps_, keeps) != keeps) blocks_.setKeeping(os::BlockStock::kWorkers, keeps);
  }

  os::BlockStock& blocks_;
  const Worker* onDuty_ = nullptr;
  os::Nanos freeAt_ = os::kForever;
  bool keeps_ = false;
};

}  // namespace libpool
