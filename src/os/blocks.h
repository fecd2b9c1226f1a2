// Blocks of memory for structures that grow and shrink with the load, with a bounded stock of spares. Thread-safe.
//
// A small structure uses small blocks of the heap. A large one maps its own pages, which go back to the system when
// the burst is over, whatever else the heap holds.
#pragma once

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

  BlockStock() = default;
  BlockStock(const BlockStock&) = delete;
  BlockStock& operator=(const BlockStock&) = delete;
  ~BlockStock() { clear(); }

  // A spare if there is one, of either size.
  [[nodiscard]] Block obtain();
  // Keeps it as a spare unless there are plenty.
  void recycle(Block block);
  // Frees the spares.
  void clear();

 private:
  struct Spare {
    Spare* next;
    std::size_t bytes;
  };

  static void free(Block block);

  Lock lock_;
  Spare* spares_ ABSL_GUARDED_BY(lock_) = nullptr;
  std::size_t spareBytes_ ABSL_GUARDED_BY(lock_) = 0;
  std::size_t bytesInUse_ ABSL_GUARDED_BY(lock_) = 0;
};

}  // namespace libpool::os
