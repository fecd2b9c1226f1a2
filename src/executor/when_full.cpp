// The policies for a task that finds the queue full and the pool at its largest.
//
// Blocking. A submitter that finds no room sets roomWatched_ in the same hold of the take lock. A worker takes that
// lock after every task, and so either makes the room first or sees the flag, clears it and wakes one submitter. Each
// submitter that leaves passes the wake on, or sets the flag again for the others. Room that appears in any other way
// is announced under the submit lock.
#include "executor/submission.h"
#include "task/callback.h"

namespace libpool {
namespace {

constexpr os::Nanos kRoomPause = 2 * os::kMicrosecond;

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
      return Frame::inside(this, Frame::Role::kRunner) ? planInline(submission) : planBlock(submission);
    case LIBPOOL_WHEN_FULL_DISCARD:
      if (!accept(submission, Task::Phase::kClaimed)) return Step::kDone;
      if (submission.job.task != nullptr) forgetTimers(*submission.job.task);
      submission.victim = submission.job;
      beginOutside();
      return Step::kDiscard;
    case LIBPOOL_WHEN_FULL_DISCARD_OLDEST:
      // The newcomer is queued first, so that it is a candidate too. No worker can take it in between.
      if (!acceptIntoQueue(submission) || !queue_.takeVictim(freeWorkers(), submission.victim)) return Step::kDone;
      moveOutside(submission.victim, Task::Phase::kQueued);
      return Step::kDiscard;
    default:
      return submission.refuse(LIBPOOL_FULL);
  }
}

Executor::Step Executor::planInline(Submission& submission) {
  const bool neverInline = (submission.description.flags & LIBPOOL_TASK_NEVER_INLINE) != 0;
  if (neverInline || Frame::inside(this, Frame::Role::kTimer)) return submission.refuse(LIBPOOL_FULL);
  if (serial()) return submission.refuse(LIBPOOL_DEADLOCK);
  if (!accept(submission, Task::Phase::kRunning)) return Step::kDone;
  ++callerRan_;
  beginOutside();
  return Step::kRunInline;
}

Executor::Step Executor::planBlock(Submission& submission) {
  // Room may depend on a deadline that this thread has to fire, or on a task that it has to end.
  if (Frame::inside(this, Frame::Role::kTimer) || Frame::inside(this, Frame::Role::kDraining)) {
    return submission.refuse(LIBPOOL_FULL);
  }
  if (!submission.blockDeadline) {
    const os::Nanos timeout = submission.description.block_timeout_ns;
    submission.blockDeadline = os::deadlineAfter(timeout == 0 ? os::kForever : timeout);
    if (submission.group != nullptr) {
      submission.groupVisit.emplace(*submission.group).notifyOnCancel(submission.blocked.emplace(&room_));
    }
  } else if (os::hasPassed(*submission.blockDeadline)) {
    return submission.refuse(LIBPOOL_TIMEOUT);
  }
  submission.roomTicket = room_.ticket();
  // Again after the ticket: a group's cancel notifies room_ without the pool's locks.
  if (submission.group != nullptr && submission.group->cancelled()) return submission.refuse(LIBPOOL_CANCELLED);
  roomWatched_ = true;
  ++blockedSubmitters_;
  return Step::kWaitForRoom;
}

void Executor::waitForRoom(Submission& submission) {
  // Lets a few places come free first, instead of contending with the workers for each one.
  if (spins_) os::spinFor(kRoomPause);
  room_.wait(submission.roomTicket, submission.blockDeadline.value_or(os::kForever), os::Event::Spin{spins_});
  const os::Locked locked(submitLock_);
  --blockedSubmitters_;
  if (workerCount() == 0) submission.mayStartWorker = true;
}

void Executor::wakeBlockedSubmitters() {
  if (blockedSubmitters_ == 0) return;
  takeLock_.lock();
  const bool mayGoOn = hasRoom() || belowMax();
  if (!mayGoOn) roomWatched_ = true;
  takeLock_.unlock();
  if (state() != RunState::kRunning) {
    room_.notifyAll();
  } else if (mayGoOn) {
    room_.notifyOne();
  }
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
