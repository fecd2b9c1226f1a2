#include "os/blocks.h"

#include <new>
#include <utility>

namespace libpool::os {
namespace {

constexpr std::size_t kLargeFrom = 64 << 10;
constexpr std::size_t kSpareLimit = 1 << 20;

}  // namespace

Block BlockStock::obtain() {
  std::size_t bytes = 0;
  {
    const Locked locked(lock_);
    if (spares_ != nullptr) {
      Spare* spare = std::exchange(spares_, spares_->next);
      spareBytes_ -= spare->bytes;
      bytesInUse_ += spare->bytes;
      return {spare, spare->bytes};
    }
    bytes = bytesInUse_ < kLargeFrom ? kSmall : kLarge;
  }
  void* memory = bytes == kLarge ? mapPages(bytes) : allocate(bytes);
  const Locked locked(lock_);
  if (memory != nullptr) bytesInUse_ += bytes;
  return {memory, bytes};
}

void BlockStock::recycle(Block block) {
  {
    const Locked locked(lock_);
    bytesInUse_ -= block.bytes;
    if (spareBytes_ < kSpareLimit) {
      spareBytes_ += block.bytes;
      spares_ = new (block.memory) Spare{spares_, block.bytes};
      return;
    }
  }
  free(block);
}

void BlockStock::clear() {
  const Locked locked(lock_);
  while (spares_ != nullptr) {
    Spare* spare = std::exchange(spares_, spares_->next);
    free({spare, spare->bytes});
  }
  spareBytes_ = 0;
}

void BlockStock::free(Block block) {
  block.bytes == kLarge ? unmapPages(block.memory, block.bytes) : deallocate(block.memory);
}

}  // namespace libpool::os
