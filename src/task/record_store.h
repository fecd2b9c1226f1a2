// The memory of one pool's task records. A record is often made on one thread and freed on another, which is the
// heap's worst case, so records are cut from slabs, each of one size.
//
// A slab is active (records are handed out from it), then full, then sparse once half of them are back, and is
// recycled when all are. A sparse slab can become active again. Freeing takes no lock unless it changes that state.
// Futures outlive their pool, so the store frees itself once it is closed and its last slab has gone.
#pragma once

#include <array>
#include <cstdint>

#include "os/back_off.h"
#include "os/blocks.h"
#include "os/checkers.h"
#include "os/inlining.h"
#include "os/memory.h"
#include "os/process.h"
#include "task/list.h"

namespace libpool {

class PoolIdentity;

class RecordStore {
 public:
  static constexpr std::size_t kUnit = 16;
  static constexpr std::size_t kSmallest = 2 * kUnit;
  static constexpr std::size_t kLargest = 36 * kUnit;

  // How far into its slab a record lies, in units.
  using Offset = std::uint16_t;

  struct Place {
    void* memory = nullptr;  // null on exhaustion
    Offset offset = 0;
  };

  // What a pool's futures may use after the pool has gone.
  struct Shared {
    os::BackOff waitersSpin;
    os::Atomic<bool> closing{false};  // the pool is shut down or being destroyed
    // A pool takes this lock before it is freed. So a thread that holds it, and sees a task still waiting, may use the
    // pool.
    os::Lock poolExists;
  };

  // What all the records of a slab have in common.
  struct Origin {
    PoolIdentity* pool;
    os::ProcessStamp stamp;
    Shared* shared;
  };

  struct Close {
    void operator()(RecordStore* store) const { store->close(); }
  };
  using Owner = std::unique_ptr<RecordStore, Close>;

  Shared& shared() { return shared_; }

  // Before the first record.
  void setPool(PoolIdentity& pool) { origin_.pool = &pool; }

  // `bytes` is a multiple of the unit.
  Place allocate(std::size_t bytes) {
    Shelf& shelf = shelfOf(bytes);
    const os::Locked locked(lock_);
    if (ABSL_PREDICT_FALSE(shelf.left == 0) && !restock(shelf, bytes)) return {};
    --shelf.left;
    const Offset offset = shelf.next;
    char* memory = shelf.active->at(offset);
    if (shelf.left > kPrefetchRecords) {
      for (std::size_t line = 0; line < bytes; line += 64)
        os::prefetchForWrite(memory + kPrefetchRecords * bytes + line);
    }
    shelf.next = shelf.fresh ? static_cast<Offset>(offset + bytes / kUnit) : *reinterpret_cast<Offset*>(memory);
    os::checkers::setPoisoned(memory, bytes, false);
    return {memory, offset};
  }

  static void free(Place place);

  static const Origin& originOf(const void* memory, Offset offset) { return slabOf(memory, offset).origin; }

  // For the pool's other structures too, which give their blocks back before `close`.
  os::BlockStock& blocks() { return blocks_; }

  // The pool is going; nothing more is allocated.
  void close();

 private:
  static constexpr std::size_t kPrefetchRecords = 8;

  struct Slab {
    char* at(Offset offset) { return reinterpret_cast<char*>(this) + offset * kUnit; }

    const Origin origin;
    RecordStore& store;
    const std::uint32_t blockBytes;
    const std::uint16_t recordBytes;
    const std::uint16_t capacity;
    Link<Slab> sparseLink{this};  // guarded by the store's lock
    // An active bit, the number of records that are out, and the offset of the last to come back, which holds that of
    // the one before. All that an active slab has to give count as out.
    os::Atomic<std::uint32_t> word{0};
  };

  // The slabs of one size. Guarded by lock_.
  struct Shelf {
    Slab* active = nullptr;
    Offset next = 0;
    std::uint16_t left = 0;
    bool fresh = false;  // `next` walks the slab, not a chain of returned records
    List<Slab> sparse;
    std::size_t slabs = 0;
  };

  Shelf& shelfOf(std::size_t bytes) { return shelves_[(bytes - kSmallest) / kUnit]; }

  static Slab& slabOf(const void* memory, Offset offset) {
    return *reinterpret_cast<Slab*>(const_cast<char*>(static_cast<const char*>(memory)) - offset * kUnit);
  }

  LIBPOOL_SLOW_PATH bool restock(Shelf& shelf, std::size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  void deactivate(Shelf& shelf) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  // False, with nothing done, if that would change the slab's state and the caller has not taken the lock.
  static bool giveBack(Slab& slab, Place place, bool locked);
  // Files an inactive slab as its count says.
  void classify(Slab& slab) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  LIBPOOL_SLOW_PATH void freeUnderLock(Slab& slab, Place place);
  // Unlocks, and frees the store if it is closed and has no slab left.
  void unlockOrFree() ABSL_UNLOCK_FUNCTION(lock_);

  alignas(os::kCacheLine) os::Lock lock_;
  std::array<Shelf, (kLargest - kSmallest) / kUnit + 1> shelves_;
  std::size_t slabs_ ABSL_GUARDED_BY(lock_) = 0;
  bool closed_ ABSL_GUARDED_BY(lock_) = false;
  alignas(os::kCacheLine) Shared shared_;
  Origin origin_{nullptr, os::ProcessStamp::current(), &shared_};
  alignas(os::kCacheLine) os::BlockStock blocks_;
};

}  // namespace libpool
