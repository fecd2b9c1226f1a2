#include "os/thread_slot.h"

#include <pthread.h>

#include <cstdint>

#include "os/atomic.h"

namespace libpool::os::thread_slot {
namespace {

// The number of holds above the key; one word and no lock, so that a fork cannot catch it half changed.
constexpr std::uint64_t kOneHold = std::uint64_t{1} << 32;
constinit Atomic<std::uint64_t> state{0};

pthread_key_t keyOf(std::uint64_t word) { return static_cast<pthread_key_t>(word % kOneHold); }

}  // namespace

bool hold() {
  std::uint64_t old = state.load();
  for (;;) {
    if (old >= kOneHold) {
      if (state.compare_exchange_weak(old, old + kOneHold)) return true;
      continue;
    }
    pthread_key_t key{};
    if (pthread_key_create(&key, nullptr) != 0) return false;
    if (state.compare_exchange_strong(old, kOneHold + key)) return true;
    pthread_key_delete(key);
  }
}

void release() {
  const std::uint64_t old = state.fetch_sub(kOneHold);
  if (old < 2 * kOneHold) pthread_key_delete(keyOf(old));
}

void* get() {
  // If the key is deleted after this load, the result is still null: only this thread could give it a new value.
  const std::uint64_t word = state.load(std::memory_order_acquire);
  return word >= kOneHold ? pthread_getspecific(keyOf(word)) : nullptr;
}

void set(void* value) { pthread_setspecific(keyOf(state.load(std::memory_order_relaxed)), value); }

}  // namespace libpool::os::thread_slot
