// The threads that are on their way out of a pool, until they are joined. Guarded by the submit lock.
//
// - Threads leave in parallel. One of them at a time, the reaper, first joins all that have left or do so meanwhile.
// - The reaper holds a pin, so once the pool has terminated only the last reaper is unjoined. If one of the pool's
//   threads terminates the pool, it is that one.
// - Slow thread-local destructors must not let threads pile up. So only about as many may be leaving as the pool has
//   had workers. A worker that cannot leave yet keeps its index, and its successor waits for that.
#pragma once

#include "workers/thread_launcher.h"
#include "workers/worker_set.h"

namespace libpool {

class Departures {
 public:
  Departures(WorkerSet& workers, const ThreadLauncher& launcher) : workers_(workers), launcher_(launcher) {}

  // Counts a retired worker as leaving, and releases its index. False if too many are leaving.
  bool tryToBegin(Worker& thread);

  // The thread's last use of its Worker, which a reaper may then free. Takes `lock` as it needs it.
  void leave(Worker& thread, os::Lock& lock);
  // Joins and frees a thread that has left. Takes `lock` as it needs it.
  void join(Worker& thread, os::Lock& lock);

  // Whether the calling thread has left, and so is in a thread-local destructor. Never true of a custom thread, which
  // may go on to any other work.
  [[nodiscard]] bool includesThisThread() const;

  // For a terminated pool: the one thread that is unjoined, or null.
  [[nodiscard]] Worker* last() const { return unjoined_.front(); }
  void forgetLast() { os::destroy(unjoined_.popFront()); }

 private:
  WorkerSet& workers_;
  const ThreadLauncher& launcher_;
  List<Worker> unjoined_;      // the oldest first
  std::uint32_t leaving_ = 0;  // from tryToBegin to the join
  bool hasReaper_ = false;
  os::Event joined_;
};

}  // namespace libpool
