// Starts, sets up and joins a pool's threads: the system's own, or those of the user's spawn_thread. Constant, and so
// thread-safe. The caller holds no lock.
#pragma once

#include "os/thread_setup.h"
#include "workers/worker.h"

namespace libpool {

class ThreadLauncher {
 public:
  // On the thread that creates the pool.
  explicit ThreadLauncher(const libpool_options_t& options) : options_(options) {}

  [[nodiscard]] bool usesCustomThreads() const { return options_.spawn_thread != nullptr; }
  // Whether two threads can run at once, without which spinning only delays the other.
  [[nodiscard]] bool parallel() const { return setup_.parallel(); }

  // Has a new thread call entry(&thread). False if it could not be started.
  [[nodiscard]] bool launch(Worker& thread, os::Thread::Entry entry) const;
  // The first thing that the new thread does.
  void prepare(Worker& thread) const;
  void join(Worker& thread) const;

 private:
  const libpool_options_t& options_;
  const os::ThreadSetup setup_;
};

}  // namespace libpool
