#include "os/blocks.h"

#include <new>
#include <utility>

namespace libpool::os {

namespace {

constexpr std::size_t kLargeFrom = 64 << 10;

}  // namespace

Block BlockStock::takeSpare(std::size_t bytes) {
  Spare*& spares = sparesOf(bytes);
  if (spares == nullptr) return {};
  spareBytes_ -= bytes;
  return {std::exchange(spares, spares->next), bytes};
}

Block BlockStock::obtain(std::size_t heldBytes) {
  const std::size_t bytes = heldBytes < kLargeFrom ? kSmall : kLarge;
  {
    const Locked locked(lock_);
    if (const Block spare = takeSpare(bytes); spare.memory != nullptr) return spare;
    // Small spares would otherwise lie unused beside a large structure.
    if (const Block spare = takeSpare(kSmall); spare.memory != nullptr) return spare;
  }
  void* memory = bytes == kLarge ? mapPages(bytes) : allocate(bytes);
  if (memory != nullptr) ownedBytes_.addShared(static_cast<std::int64_t>(bytes));
  return {memory, bytes};
}

void BlockStock::recycle(Block block) {
  {
    const Locked locked(lock_);
    if (spareBytes_ + block.bytes <= kSmallStock || keeping_[kWorkers] || keeping_[kTimerThread]) {
      spareBytes_ += block.bytes;
      sparesOf(block.bytes) = new (block.memory) Spare{sparesOf(block.bytes)};
      return;
    }
  }
  free(block);
}

void BlockStock::setKeeping(Keeper keeper, bool keeps) {
  const Locked locked(lock_);
  keeping_[keeper] = keeps;
}

bool BlockStock::freeOneBeyond(std::size_t keptBytes) {
  lock_.lock();
  const Block block = spareBytes_ > keptBytes ? takeSpare(sparesOf(kLarge) != nullptr ? kLarge : kSmall) : Block{};
  lock_.unlock();
  if (block.memory != nullptr) free(block);
  return block.memory != nullptr;
}

void BlockStock::clear() {
  while (freeOneBeyond(0)) {
  }
}

void BlockStock::free(Block block) {
  ownedBytes_.addShared(-static_cast<std::int64_t>(block.bytes));
  block.bytes == kLarge ? unmapPages(block.memory, block.bytes) : deallocate(block.memory);
}

}  // namespace libpool::os
