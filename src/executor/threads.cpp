// Starting and joining a pool's threads, and freeing the pool behind the last.
//
// Each thread that leaves joins the one that left before it, while it still holds a pin. So only the last has no
// joiner, and joining it joins them all. If one of the pool's threads terminates it, it is that last one.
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
    shield([&] { started = fixed_.spawn_thread(fixed_.context, threadMain, &thread, &thread.customThread) == 0; });
  } else {
    const os::SignalsBlocked blocked(os::Signals::kAll);
    started = thread.thread.start(static_cast<std::size_t>(fixed_.stack_size), threadMain, &thread);
  }
  if (started) thread.launched.open();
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
  os::nameThisThread(fixed_.name, thread.isTimer() ? "timer" : std::string_view(digits.data(), end));
}

void Executor::threadMain(void* worker) {
  Worker& thread = *static_cast<Worker*>(worker);
  Executor& pool = thread.pool;
  pool.prepareThread(thread);
  bool diedStarting = false;
  andThen(
      [&] {
        const Frame frame(pool, Frame::Role::kCallback);
        andThen([&] { thread.isTimer() ? pool.serveAsTimer() : pool.serveAsWorker(thread); },
                [&] {
                  diedStarting = !thread.isTimer() && !thread.ready;
                  pool.joinPredecessor(thread);  // from here on a successor may free `thread`
                });
      },
      [&] { pool.unpin(!diedStarting); });
}

void Executor::joinPredecessor(Worker& thread) {
  // The thread may get here before the call that started it has stored its handle.
  thread.launched.wait(os::kForever);
  submitLock_.lock();
  Worker* predecessor = unjoined_.front();
  unjoined_.pushFront(thread.idleLink);
  submitLock_.unlock();
  if (predecessor != nullptr) join(*predecessor);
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
  };
  if (fixed_.join_thread != nullptr) {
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
