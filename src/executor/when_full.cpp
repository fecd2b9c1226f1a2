// The policies for a task that finds the queue full and the pool at its largest, and the line for room.
//
// Whoever finds room while somebody is in the line gives it to the first, by queueing that one's task. So nobody
// passes the line, and a blocked submitter is woken once, with its answer. Each that leaves serves the next.
//
// While anyone in the line relies on others, roomWatched_ is set, in the same hold of the take lock that found no room.
// A worker takes that lock after every task, and so either makes the room first or sees the flag and serves the line.
// Room that appears in any other way is announced under the submit lock.
#include "executor/submission.h"
#include "task/callback.h"

namespace libpool {
namespace {

constexpr os::Nanos kRoomPause = 2 * os::kMicrosecond;

constexpr int kDeferredPlacedPerStep = 64;

}  // namespace

Executor::Step Executor::planWhenFull(Submission& submission) {
  std::uint32_t policy = submission.whenFull;
  if (policy == LIBPOOL_WHEN_FULL_DEFAULT) {
    if (fixed_.on_full != nullptr && !submission.policyAsked) return Step::kAskPolicy;
    policy = tuning_.when_full;
  }
  switch (policy) {
    case LIBPOOL_WHEN_FULL_CALLER_RUNS:
      return planInline(submission);
    case LIBPOOL_WHEN_FULL_BLOCK:
      // The pool's own task might be waiting for itself to make room.
      return Frame::inside(this, runnerRole()) ? planInline(submission) : planBlock(submission);
    case LIBPOOL_WHEN_FULL_DISCARD:
    case LIBPOOL_WHEN_FULL_DISCARD_OLDEST:
      return planDiscard(submission, policy);
    default:
      return submission.refuse(LIBPOOL_FULL);
  }
}

Executor::Step Executor::planInline(Submission& submission) {
  const bool neverInline = (submission.description.flags & LIBPOOL_TASK_NEVER_INLINE) != 0;
  if (neverInline || Frame::inside(this, Frame::Role::kTimer)) return submission.refuse(LIBPOOL_FULL);
  if (serial()) return submission.refuse(LIBPOOL_DEADLOCK);
  if (!submission.hasStack.has_value()) return Step::kCheckStack;
  if (!*submission.hasStack) return planDeferral(submission);
  if (!accept(submission, Task::Phase::kRunning)) return Step::kDone;
  ++callerRan_;
  beginOutside();
  return Step::kRunInline;
}

Executor::Step Executor::planDiscard(Submission& submission, std::uint32_t policy) {
  // The victim's callbacks run inside this call, and may submit again.
  if (!submission.hasStack.has_value()) return Step::kCheckStack;
  if (!*submission.hasStack) return planDeferral(submission);
  if (policy == LIBPOOL_WHEN_FULL_DISCARD) {
    if (!accept(submission, Task::Phase::kClaimed)) return Step::kDone;
    if (submission.job.task != nullptr) forgetTimers(*submission.job.task);
    submission.victim = submission.job;
    beginOutside();
    return Step::kDiscard;
  }
  if (!queue_.prepareVictim()) return Step::kPlanAgain;
  // The newcomer is queued first, so that it is a candidate too. No worker can take it in between.
  if (!acceptIntoQueue(submission, submission.wakes)) return Step::kDone;
  if (!queue_.takeVictim(freeForOrdinaryTasks(), submission.victim)) return Step::kDone;
  moveOutside(submission.victim, Task::Phase::kQueued);
  return Step::kDiscard;
}

Executor::Step Executor::planDeferral(Submission& submission) {
  auto* deferred = os::create<DeferredTask>(submission.job);
  if (deferred == nullptr) return submission.refuse(LIBPOOL_NO_MEMORY);
  if (!accept(submission, Task::Phase::kQueued)) {
    os::destroy(deferred);
    return Step::kDone;
  }
  ++dispatched_;
  roomLine_.add(*deferred);
  queueAtOnceBelow_ = 0;
  roomWatched_ = true;
  return Step::kDone;
}

Executor::Step Executor::planBlock(Submission& submission) {
  // Room may depend on a deadline that this thread has to fire, or on a task that it has to end.
  if (Frame::inside(this, Frame::Role::kTimer) || Frame::inside(this, Frame::Role::kDraining)) {
    return submission.refuse(LIBPOOL_FULL);
  }
  const bool arrives = !submission.blocked;
  if (arrives) {
    const os::Nanos timeout = submission.description.block_timeout_ns;
    submission.blockDeadline =
        std::min(os::deadlineAfter(timeout == 0 ? os::kForever : timeout), submission.deadline());
    roomLine_.add(submission.blocked.emplace(submission));
    queueAtOnceBelow_ = 0;
    if (submission.group != nullptr) {
      submission.groupVisit.emplace(*submission.group)
          .notifyOnCancel(submission.cancelLink.emplace(&submission.blocked->changed));
    }
  } else if (os::hasPassed(submission.blockDeadline)) {
    return submission.refuse(LIBPOOL_TIMEOUT);
  }
  submission.blocked->mayStartWorker = submission.mayStartWorker;
  submission.spins = spins_ && roomLine_.size() == 1;
  submission.ticket = submission.blocked->changed.ticket();
  // Again after the ticket: a group's cancel notifies the submitter without the pool's locks.
  if (submission.group != nullptr && submission.group->cancelled()) return submission.refuse(LIBPOOL_CANCELLED);
  if (arrives && submission.spins) return Step::kPauseForRoom;
  roomWatched_ = true;
  return Step::kWaitForRoom;
}

// Lets a few places come free first, instead of having the workers hand over each one.
void Executor::pauseForRoom() { os::spinFor(kRoomPause); }

// Gives the free places to those at the front, up to one blocked submitter. True if there may be more to give.
bool Executor::serveRoomLine(Wakes& wakes) {
  bool placed = false;
  BlockedSubmitter* blocked = roomLine_.firstBlocked();
  // One that cannot be given a place finds out why by itself, and holds up no deferred task meanwhile.
  const bool mustPlan = blocked != nullptr && !mayQueue(blocked->submission);
  for (int step = 0; step < kDeferredPlacedPerStep; ++step) {
    const bool deferredIsNext = mustPlan ? roomLine_.deferredCount() > 0 : roomLine_.deferredIsFirst();
    if (!deferredIsNext || !hasRoom() || !queue_.reserve()) break;
    queue_.push(roomLine_.take(*roomLine_.firstDeferred()));
    placed = true;
  }
  if (placed) {
    queue_.keepInboxShort();
    wakes.worker.add(signalWork());
  }
  if (blocked != nullptr && !mustPlan && !roomLine_.deferredIsFirst() && hasRoom()) {
    acceptIntoQueue(blocked->submission, wakes);
    roomLine_.remove(*blocked);
    wakes.submitter = blocked->changed.notifyAll();
    placed = true;
  } else if (mustPlan || (blocked != nullptr && blocked->mayStartWorker && belowMax())) {
    wakes.submitter = blocked->changed.notifyAll();
  }
  roomWatched_ = !roomLine_.empty();
  return placed && !roomLine_.empty();
}

void Executor::offerRoom() {
  if (roomLine_.empty()) return;
  Wakes wakes;
  const os::Locked locked(takeLock_);
  serveRoomLine(wakes);
}

void Executor::lockAndServeRoomLine() {
  Wakes wakes;
  const os::Locked locked(submitLock_);
  const os::Locked bothLocked(takeLock_);
  serveRoomLine(wakes);
}

// False if the answer settles the submit.
bool Executor::askPolicy(Submission& submission) {
  submission.policyAsked = true;
  submission.whenFull = LIBPOOL_WHEN_FULL_REJECT;
  shield([&] { submission.whenFull = fixed_.on_full(fixed_.context, &submission.description); });
  if (!isValidPolicy(submission.whenFull, fixed_)) submission.refuse(LIBPOOL_INVALID);
  return submission.status == LIBPOOL_EMPTY;
}

}  // namespace libpool
