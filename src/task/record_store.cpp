#include "task/record_store.h"

namespace libpool {
namespace {

constexpr std::uint32_t kOneOut = 1U << 16;
constexpr std::uint32_t kActive = 1U << 31;

// Keeps the slab's word off the first record's cache line.
constexpr std::size_t kHeaderBytes = 192;
constexpr std::uintptr_t kRecordAlignment = 64;

std::uint32_t recordsOut(std::uint32_t word) { return (word & ~kActive) / kOneOut; }

}  // namespace

bool RecordStore::restock(Shelf& shelf, std::size_t bytes) {
  deactivate(shelf);
  // One or two sparse slabs are usually just about to empty, and a whole slab is faster to hand out.
  Link<Slab>& end = shelf.sparse.end();
  const bool manySparse = &end.next().next() != &end && &end.next().next().next() != &end;
  const os::Block block = manySparse ? os::Block{} : blocks_.obtain(shelf.slabs * os::BlockStock::kSmall);
  shelf.fresh = block.memory != nullptr;
  if (shelf.fresh) {
    const std::size_t first =
        kHeaderBytes - reinterpret_cast<std::uintptr_t>(block.memory) % kRecordAlignment / kUnit * kUnit;
    shelf.next = static_cast<Offset>(first / kUnit);
    shelf.left = static_cast<std::uint16_t>((block.bytes - first) / bytes);
    shelf.active = new (block.memory)
        Slab{origin_, *this, static_cast<std::uint32_t>(block.bytes), static_cast<std::uint16_t>(bytes), shelf.left};
    shelf.active->word.store(kActive + shelf.left * kOneOut, std::memory_order_relaxed);
    ++slabs_;
    ++shelf.slabs;
    return true;
  }
  shelf.active = shelf.sparse.popFront();
  if (shelf.active == nullptr) return false;
  // Acquire: the returned records' last uses, and their chain.
  const std::uint32_t word =
      shelf.active->word.exchange(kActive + shelf.active->capacity * kOneOut, std::memory_order_acquire);
  shelf.next = static_cast<Offset>(word);
  shelf.left = static_cast<std::uint16_t>(shelf.active->capacity - recordsOut(word));
  return true;
}

// What is left on the shelf does not join the chain, so there must be nothing left unless the store is closed.
void RecordStore::deactivate(Shelf& shelf) {
  Slab* slab = std::exchange(shelf.active, nullptr);
  if (slab == nullptr) return;
  slab->word.fetch_sub(kActive + std::exchange(shelf.left, 0) * kOneOut, std::memory_order_acq_rel);
  classify(*slab);
}

void RecordStore::classify(Slab& slab) {
  const std::uint32_t word = slab.word.load(std::memory_order_acquire);
  if ((word & kActive) != 0) return;
  if (recordsOut(word) == 0) {
    slab.sparseLink.unlink();
    --slabs_;
    --shelfOf(slab.recordBytes).slabs;
    os::checkers::setPoisoned(&slab, slab.blockBytes, false);
    blocks_.recycle({&slab, slab.blockBytes});
  } else if (recordsOut(word) <= slab.capacity / 2U && !slab.sparseLink.linked()) {
    shelfOf(slab.recordBytes).sparse.pushBack(slab.sparseLink);
  }
}

bool RecordStore::giveBack(Slab& slab, Place place, bool locked) {
  const std::uint32_t half = slab.capacity / 2U;  // read first: once the record is back, the slab may go
  std::uint32_t old = slab.word.load(std::memory_order_relaxed);
  do {
    const std::uint32_t left = recordsOut(old) - 1;
    if (!locked && (old & kActive) == 0 && (left == 0 || left == half)) return false;
    new (place.memory) Offset(static_cast<Offset>(old));
    // Release: pairs with whoever hands the record out again, or recycles the slab.
  } while (!slab.word.compare_exchange_weak(old, (old - kOneOut) / kOneOut * kOneOut + place.offset,
                                            std::memory_order_release, std::memory_order_relaxed));
  return true;
}

void RecordStore::free(Place place) {
  Slab& slab = slabOf(place.memory, place.offset);
  os::checkers::setPoisoned(static_cast<char*>(place.memory) + sizeof(void*), slab.recordBytes - sizeof(void*), true);
  if (ABSL_PREDICT_FALSE(!giveBack(slab, place, false))) slab.store.freeUnderLock(slab, place);
}

void RecordStore::freeUnderLock(Slab& slab, Place place) {
  lock_.lock();
  giveBack(slab, place, true);
  classify(slab);
  unlockOrFree();
}

void RecordStore::close() {
  lock_.lock();
  closed_ = true;
  for (Shelf& shelf : shelves_) deactivate(shelf);
  unlockOrFree();
}

void RecordStore::unlockOrFree() {
  if (closed_) blocks_.clear();
  const bool over = closed_ && slabs_ == 0;
  lock_.unlock();
  if (over) os::destroy(this);
}

}  // namespace libpool
