// Shutting a pool down, and deciding when it has ended.
#include "executor/idle.h"
#include "executor/running.h"

namespace libpool {

bool Executor::idle() const {
  return inFlight() == 0 && outsideBegun_ == outsideEnded_.read() && !os::hasPassed(delays_.earliest());
}

// Wakes whoever the latest change lets go on.
void Executor::announceProgress() {
  if (idleWatchers_.load(std::memory_order_relaxed) > 0 && idle()) {
    ++timesIdle_;
    becameIdle_.notifyAll();
    if (closing_) setControl(control().advancedTo(RunState::kShutdown));
  }
  offerRoom();
  // Each of them retires, and so comes here to wake two more.
  for (int woken = 0; woken < 2 && !sleepers_.empty() && workIsOver(); ++woken) wakeWorker(*sleepers_.front());
  // A worker may have retired with the last search token.
  if (!sleepers_.empty() && queue_.size() > 0) signalWork();
  if (timerSleepsUntil_ != 0 && timersAreOver()) timersChanged_.notifyAll();
}

void Executor::tryTerminate() {
  announceProgress();
  const bool ending = state() == RunState::kShutdown || state() == RunState::kStop;
  if (!ending || workerCount() > 0 || pins_ > 0 || inFlight() > 0 || delayed_ > 0) return submitLock_.unlock();
  setControl(control().advancedTo(RunState::kTidying));
  submitLock_.unlock();
  andThen(
      [&] {
        const Frame frame(*this, Frame::Role::kCallback);
        os::checkers::acquire(endToken());
        callIfSet(fixed_.on_terminated, fixed_.context);
      },
      [&] {
        os::checkers::release(endToken());
        submitLock_.lock();
        setControl(control().advancedTo(RunState::kTerminated));
        const bool frees = freesItself_;
        const os::Wake wake = terminated_.notifyAll();
        submitLock_.unlock();
        if (frees) dispose();
      });
}

// The caller has added the pin, under the submit lock.
void Executor::whilePinned(Frame::Role role, absl::FunctionRef<void()> body) {
  andThen(
      [&] {
        const Frame frame(*this, role);
        body();
      },
      [&] { unpin(); });
}

void Executor::unpin(bool mayStartWorker) {
  os::checkers::release(endToken());
  submitLock_.lock();
  if (ABSL_PREDICT_FALSE(stranded() && !rescuing_)) {
    submitLock_.unlock();
    return andThen([&] { rescueQueue(mayStartWorker); },
                   [&] {
                     submitLock_.lock();
                     --pins_;
                     tryTerminate();
                   });
  }
  --pins_;
  tryTerminate();
}

void Executor::shutdown() {
  {
    const os::Locked locked(submitLock_);
    if (state() != RunState::kRunning) return;
    setControl(control().advancedTo(RunState::kShutdown));
    ++pins_;
    announceProgress();
  }
  whilePinned(Frame::Role::kCallback, [&] { cancelTimers(false); });
}

std::size_t Executor::shutdownNow(Reclaim reclaim) {
  os::checkers::release(stopToken());
  {
    const os::Locked locked(submitLock_);
    if (state() >= RunState::kStop) return 0;
    setControl(control().advancedTo(RunState::kStop));
    ++pins_;
    announceProgress();
  }
  std::size_t cancelled = 0;
  const auto stopOne = [&] {
    Job job;
    submitLock_.lock();
    Frame* listener = listeners_.popFront();
    const bool evicted = listener == nullptr && (evictQueued(job) || evictDelayed(job));
    submitLock_.unlock();
    if (listener != nullptr) deliver(*listener);
    if (evicted && !isHidden(job)) ++cancelled;
    if (evicted) endUnrun(job, LIBPOOL_CANCELLED, reclaim);
    return listener != nullptr || evicted;
  };
  whilePinned(Frame::Role::kDraining, [&] { repeatWhile(stopOne); });
  return cancelled;
}

void Executor::destroy() {
  submitLock_.lock();
  const bool fromInside = Frame::inside(this) || onDepartedThread();
  const bool disposes = !fromInside || state() == RunState::kTerminated;
  closing_ = true;
  freesItself_ = fromInside;
  idleWatchers_.fetch_add(1, std::memory_order_relaxed);
  beginOutside();  // not idle yet: the cancelled tasks' callbacks may still submit
  submitLock_.unlock();
  andThen([&] { outside(Frame::Role::kCallback, [&](Runner&) { cancelTimers(true); }); },
          [&] {
            if (!disposes) return;
            awaitTermination(os::kForever);
            dispose();
          });
}

}  // namespace libpool
