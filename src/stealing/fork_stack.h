// The second halves of one thread's joins that are under way, each in its join's stack frame. Guarded by the lock of
// the LocalWork that it belongs to.
//
// The owner pushes and pops the newest. Thieves take the oldest, so the stolen forks are always the bottom of the
// stack.
#pragma once

#include "task/thread_scope.h"

namespace libpool {

class LocalWork;

struct Fork {
  // The status from a thief that could not start it, and so leaves it to its owner.
  static constexpr libpool_status_t kGivenBack = LIBPOOL_NO_THREAD;

  // Written by the owner.
  int (*function)(void* argument);
  void* argument;
  const ThreadScope* scope;  // of its join
  Fork* older;
  Fork* newer;

  // Constructed by the thief, so that a join that nobody steals from need not write them.
  struct Theft {
    LocalWork* const thief;
    // LIBPOOL_EMPTY until the thief is done with the fork. Written under the thief's lock.
    os::Atomic<libpool_status_t> status{LIBPOOL_EMPTY};
  };
  alignas(Theft) std::array<std::byte, sizeof(Theft)> theftStorage;

  Theft& theft() { return *std::launder(reinterpret_cast<Theft*>(theftStorage.data())); }
};

class ForkStack {
 public:
  // Needs no lock, but is then only a hint.
  [[nodiscard]] bool hasAny() const {
    return newest_.load(std::memory_order_relaxed) != lastStolen_.load(std::memory_order_relaxed);
  }

  void push(Fork& fork) {
    fork.older = newest_.load(std::memory_order_relaxed);
    fork.older->newer = &fork;
    newest_.store(&fork, std::memory_order_relaxed);
  }

  // False if it was stolen.
  bool pop(Fork& fork) {
    newest_.store(fork.older, std::memory_order_relaxed);
    if (ABSL_PREDICT_TRUE(lastStolen_.load(std::memory_order_relaxed) != &fork)) return true;
    lastStolen_.store(fork.older, std::memory_order_relaxed);
    return false;
  }

  Fork* steal(LocalWork& thief) {
    if (!hasAny()) return nullptr;
    Fork* fork = lastStolen_.load(std::memory_order_relaxed)->newer;
    lastStolen_.store(fork, std::memory_order_relaxed);
    new (fork->theftStorage.data()) Fork::Theft{&thief};
    return fork;
  }

 private:
  os::Atomic<Fork*> newest_{&bottom_};
  os::Atomic<Fork*> lastStolen_{&bottom_};
  Fork bottom_{};
};

}  // namespace libpool
