// Internal: the memory in which small callables wait for a worker.
#ifndef LIBPOOL_ARENA_HPP
#define LIBPOOL_ARENA_HPP

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace libpool {
inline namespace wrapper_v0 {

namespace detail {

// A lock-free bump allocator, because a malloc on the submitter and a free on a worker cost more than a whole task.
//
// A cursor is the next free byte of an open chunk, or null. The first thread to find a lane unowned owns it for good,
// and moves its cursor with plain stores; threads that find none share one cursor, and move it by exchange.
// Chunks are aligned to their size, so an address names its chunk. A chunk's `held` counts its bytes that have not been
// given back, handed out or not, plus one while it is open. Whoever takes that to zero frees the chunk, so chunks may
// outlive the arena.
class Arena {
 public:
  template <class T>
  static constexpr bool fits = sizeof(T) <= 256 && alignof(T) <= 8;  // NOLINT(misc-redundant-expression)

  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (const std::atomic<char*>& cursor : cursors_) close(cursor.load(std::memory_order_acquire));
  }

  void* allocate(std::size_t size) {
    size = padded(size);
    const std::size_t lane = own_lane();
    std::atomic<char*>& cursor = cursors_[lane];
    // Acquire and release carry a chunk's header to other sharers, and to a later thread with its owner's id.
    char* block = cursor.load(std::memory_order_acquire);
    // Nothing is read through block before the cursor has moved, so a chunk that a sharer has closed does no harm.
    while (room(block) >= size) {
      if (lane != shared_lane) {
        cursor.store(block + size, std::memory_order_release);
        return block;
      }
      if (cursor.compare_exchange_weak(block, block + size, std::memory_order_acquire)) return block;
    }
    return allocate_in_new_chunk(cursor, size);
  }

  static void deallocate(void* block, std::size_t size) { give_back(static_cast<char*>(block), padded(size)); }

 private:
  static constexpr std::size_t chunk_alignment = 4096;
  static constexpr std::size_t chunk_size = chunk_alignment - 16;  // with malloc's header, chunks lie end to end
  static constexpr std::size_t header_size = 64;                   // workers write this line, submitters the rest
  static constexpr std::size_t shared_lane = 8;                    // after those that can be owned

  struct alignas(64) Cursor : std::atomic<char*> {
    Cursor() : atomic(nullptr) {}
  };

  struct Header {
    std::atomic<std::size_t> held{chunk_size - header_size + 1};
  };

  static constexpr std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }
  static std::size_t offset(const char* at) { return reinterpret_cast<std::uintptr_t>(at) % chunk_alignment; }
  static std::size_t room(const char* cursor) { return cursor == nullptr ? 0 : chunk_size - offset(cursor); }

  std::size_t own_lane() {
    const pthread_t self = pthread_self();
    for (std::size_t lane = 0; lane < shared_lane; ++lane) {
      pthread_t owner = owners_[lane].load(std::memory_order_relaxed);
      if (owner == self || (owner == pthread_t{} && owners_[lane].compare_exchange_strong(owner, self))) return lane;
    }
    return shared_lane;
  }

  [[gnu::noinline]] static void* allocate_in_new_chunk(std::atomic<char*>& cursor, std::size_t size) {
    void* chunk = nullptr;
    if (posix_memalign(&chunk, chunk_alignment, chunk_size) != 0) throw std::bad_alloc();
    new (chunk) Header;
    char* block = static_cast<char*>(chunk) + header_size;
    // Publishes this header, and acquires that of the chunk it closes.
    close(cursor.exchange(block + size, std::memory_order_acq_rel));
    return block;
  }

  static void close(char* cursor) {
    if (cursor != nullptr) give_back(cursor, room(cursor) + 1);
  }

  static void give_back(char* at, std::size_t bytes) {
    auto* header = reinterpret_cast<Header*>(at - offset(at));
    // Orders every thread's use of the chunk before the free.
    if (header->held.fetch_sub(bytes, std::memory_order_acq_rel) == bytes) std::free(header);
  }

  std::array<std::atomic<pthread_t>, shared_lane> owners_{};
  std::array<Cursor, shared_lane + 1> cursors_;
};

}  // namespace detail

}  // namespace wrapper_v0
}  // namespace libpool

#endif
