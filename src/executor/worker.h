// The state of one of a pool's threads, and of any thread while it runs or ends the pool's tasks.
#pragma once

#include "executor/spin_advisor.h"
#include "os/counter.h"
#include "os/event.h"
#include "os/thread.h"
#include "task/frame.h"
#include "task/task.h"

namespace libpool {

struct Tally {
  os::Counter running;
  os::Counter succeeded;
  os::Counter failed;
  os::Counter cancelled;
  os::Counter discarded;
};

// Reserved -> started -> retired -> joined, by the next thread to leave or by destroy, who frees it.
// The timer thread has one too, with no index, so that it is started and joined in the same way.
struct alignas(os::kCacheLine) Worker {
  Worker(Executor& owner, bool isTimerThread) : pool(owner), timer(isTimerThread) {}

  [[nodiscard]] bool hasFirstJob() const { return first.work.run != nullptr || first.work.call != nullptr; }

  // Its own thread's, once it has started; anyone may read the tally.
  Tally tally;
  SpinAdvisor spin;
  bool ready = false;  // on_worker_start has returned
  bool retired = false;

  // Written before it starts.
  Executor& pool;
  const bool timer;
  Job first;
  std::uint32_t number = 0;    // in its name
  std::uint32_t poolSize = 0;  // the worker count, with this one

  // Written by the thread that starts it, which then opens `launched`.
  os::Thread thread;
  void* customThread = nullptr;
  os::Latch launched;

  // Written under the submit lock, before `indexed` opens.
  std::int32_t index = -1;
  os::Latch indexed;

  os::ThreadId self{};  // written by its own thread, read once it has left

  // Guarded by the submit lock while it is on the idle list, and its own otherwise.
  std::uint32_t searchToken = 0;
  os::Latch woken;

  // Guarded by the submit lock.
  bool started = false;         // the thread is known to exist
  bool leaving = false;         // counted among the threads that are on their way out
  Link<Worker> idleLink{this};  // among the sleepers or, once it has left, the unjoined
  Link<Worker> rosterLink{this};
};

struct Runner {
  Runner(Executor& pool, Frame::Role role, Worker* owner) : frame(pool, role), worker(owner) {}

  // A worker counts on its own cache line, and every other thread on the pool's.
  void count(os::Counter Tally::*counter, int change, Tally& shared) const {
    worker != nullptr ? (worker->tally.*counter).add(change) : (shared.*counter).addShared(change);
  }

  Frame frame;
  Worker* const worker;  // null outside a worker's own loop
  bool busy = false;     // holds a job that the pool still counts as in flight
};

}  // namespace libpool
