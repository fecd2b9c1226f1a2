// Blocks of memory for a pool's structures, which grow and shrink with the load. Thread-safe.
//
// A small structure uses small blocks of the heap. A large one maps its own pages, which can go back to the system
// whatever else the heap holds.
//
// Fresh pages cost more than the tasks that fill them, so blocks are kept as spares. Beyond a small stock they are kept
// only while some keeper has promised to free the surplus soon.
#pragma once

#include <array>

#include "os/counter.h"
#include "os/lock.h"

namespace libpool::os {

struct Block {
  void* memory = nullptr;  // null on exhaustion
  std::size_t bytes = 0;
};

class BlockStock {
 public:
  static constexpr std::size_t kSmall = 4 << 10;
  static constexpr std::size_t kLarge = 128 << 10;
  // How long a keeper lets the surplus lie.
  static constexpr Nanos kKeepingTime = 750'000'000;

  enum Keeper { kWorkers, kTimerThread };

  BlockStock() = default;
  BlockStock(const BlockStock&) = delete;
  BlockStock& operator=(const BlockStock&) = delete;
  ~BlockStock() { clear(); }

  // For a structure that has `heldBytes` so far.
  [[nodiscard]] Block obtain(std::size_t heldBytes);
  void recycle(Block block);

  // Whether there is a surplus, or would be if every block came back.
  [[nodiscard]] bool mayHaveSurplus() const { return ownedBytes_.read() > kSmallStock; }
  // After it stops keeping, a keeper calls freeOneSurplus until that returns false.
  void setKeeping(Keeper keeper, bool keeps);
  bool freeOneSurplus() { return freeOneBeyond(kSmallStock); }
  void clear();

 private:
  static constexpr std::size_t kSmallStock = 1 << 20;

  struct Spare {
    Spare* next;
  };

  Spare*& sparesOf(std::size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_) { return spares_[bytes == kLarge ? 1 : 0]; }
  Block takeSpare(std::size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  bool freeOneBeyond(std::size_t keptBytes);
  void free(Block block);

  Lock lock_;
  std::array<Spare*, 2> spares_ ABSL_GUARDED_BY(lock_){};
  std::size_t spareBytes_ ABSL_GUARDED_BY(lock_) = 0;
  std::array<bool, 2> keeping_ ABSL_GUARDED_BY(lock_){};
  Counter ownedBytes_;  // in use or spare
};

}  // namespace libpool::os
