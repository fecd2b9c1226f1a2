// Starting and joining a pool's threads, and freeing the pool behind the last.
//
// Threads leave in parallel. One of them at a time, the reaper, first joins all that have left or do so meanwhile,
// while it still holds a pin. So in the end only the last reaper has no joiner. If one of the pool's threads terminates
// it, it is that last one.
//
// Slow thread-local destructors must not let threads pile up. So only about as many may be leaving as the pool has had
// workers, and a worker that cannot leave yet keeps its index, for which its successor then waits.
#include <array>
#include <charconv>

#include "executor/executor.h"
#include "task/callback.h"

namespace libpool {

bool Executor::launch(Worker& thread) {
  bool started = false;
  if (fixed_.spawn_thread != nullptr) {
    const bool blocks = hasFlag(fixed_, LIBPOOL_POOL_BLOCK_SIGNALS);
    const os::SignalsBlocked blocked(blocks ? os::Signals::kHost : os::Signals::kNone);
    const Frame frame(*this, Frame::Role::kStarting);
    shield([&] { started = fixed_.spawn_thread(fixed_.context, threadMain, &thread, &thread.customThread) == 0; });
  } else {
    const os::SignalsBlocked blocked(os::Signals::kAll);
    started = thread.thread.start(static_cast<std::size_t>(fixed_.stack_size), threadMain, &thread);
  }

  if (started) os::checkers::release(&thread.launched);
  return started;
}

void Executor::prepareThread(Worker& thread) const {
  thread.self = os::thisThread();
  const bool blocks = hasFlag(fixed_, LIBPOOL_POOL_BLOCK_SIGNALS);
  if (fixed_.spawn_thread == nullptr) {
    threadSetup_.applyToThisThread(blocks);
  } else if (blocks) {
    os::blockSignals(os::Signals::kHost);
  }
  std::array<char, 10> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), thread.number).ptr;
  os::nameThisThread(fixed_.name, thread.timer ? "timer" : std::string_view(digits.data(), end));
}

void Executor::threadMain(void* worker) {
  Worker& thread = *static_cast<Worker*>(worker);
  Executor& pool = thread.pool;
  pool.prepareThread(thread);
  bool diedStarting = false;
  andThen(
      [&] {
        const Frame frame(pool, Frame::Role::kCallback);
        andThen([&] { thread.timer ? pool.serveAsTimer() : pool.serveAsWorker(thread); },
                [&] {
                  diedStarting = !thread.timer && !thread.ready;
                  pool.leave(thread);  // from here on a reaper may free `thread`
                });
      },
      [&] { pool.unpin(!diedStarting); });
}

// False if too many threads are leaving.
bool Executor::tryToLeave(Worker& thread) {
  if (thread.leaving) return true;
  if (!thread.timer && leavingThreads_ >= std::uint64_t{largestSize_} + 2) return false;
  thread.leaving = true;
  if (!thread.timer) os::checkers::release(successionToken());
  ++leavingThreads_;
  removeFromRoster(thread);
  return true;
}

void Executor::leave(Worker& thread) {
  // The thread may get here before the call that started it has stored its handle.
  thread.launched.wait(os::kForever);
  {
    const os::Locked locked(submitLock_);
    while (!tryToLeave(thread)) threadJoined_.wait(submitLock_, os::kForever);
    if (std::exchange(reaping_, true)) return unjoined_.pushBack(thread.idleLink);
  }
  repeatWhile([&] {
    submitLock_.lock();
    Worker* oldest = unjoined_.front();
    reaping_ = oldest != nullptr;
    if (oldest == nullptr) unjoined_.pushBack(thread.idleLink);
    submitLock_.unlock();
    if (oldest != nullptr) join(*oldest);
    return oldest != nullptr;
  });
}

// Such as in a thread-local destructor. Not for a custom thread, which may go on to any other work.
bool Executor::onDepartedThread() const {
  if (fixed_.spawn_thread != nullptr || unjoined_.empty()) return false;
  const os::ThreadId self = os::thisThread();
  bool found = false;
  unjoined_.forEach([&](const Worker& thread) { found = found || thread.self == self; });
  return found;
}

void Executor::join(Worker& thread) {
  const absl::Cleanup free = [&] {
    const os::Locked locked(submitLock_);
    thread.idleLink.unlink();
    os::destroy(&thread);
    --leavingThreads_;
    threadJoined_.notifyOne();
  };
  if (fixed_.join_thread != nullptr) {
    os::checkers::acquire(&thread.launched);
    callIfSet(fixed_.join_thread, fixed_.context, thread.customThread);
  } else {
    thread.thread.join();
  }
}

// Frees a terminated pool.
void Executor::dispose() {
  submitLock_.lock();
  Worker* last = unjoined_.front();
  const bool custom = fixed_.spawn_thread != nullptr;
  const bool onLast = last != nullptr && last->self == os::thisThread() && freesItself_;
  submitLock_.unlock();
  if (!onLast) return joinLastAndFree();

  // A thread cannot join itself. The system reaps its own kind; a custom one takes a short-lived thread to join it.
  os::Thread reaper;
  const auto reap = [](void* pool) { static_cast<Executor*>(pool)->joinLastAndFree(); };
  if (custom && reaper.start(static_cast<std::size_t>(fixed_.stack_size), reap, this)) {
    return reaper.detach();
  }
  if (!custom) last->thread.detach();
  submitLock_.lock();
  os::destroy(unjoined_.popFront());
  submitLock_.unlock();
  joinLastAndFree();
}

void Executor::joinLastAndFree() {
  const absl::Cleanup free = [this] {
    os::destroy(this);
    os::thread_slot::release();
  };
  submitLock_.lock();
  Worker* last = unjoined_.front();
  submitLock_.unlock();
  const Frame frame(*this, Frame::Role::kCallback);
  if (last != nullptr) join(*last);
}

}  // namespace libpool
