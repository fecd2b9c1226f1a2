// The policies for a task that finds the queue full and the pool at its largest, and serving the line for room.
#include "admission/admission.h"

namespace libpool {

namespace {

constexpr int kDeferredPlacedPerStep = 64;

}  // namespace

Step Admission::planWhenFull(Submission& submission) {
  std::uint32_t policy = submission.whenFull;
  if (policy == LIBPOOL_WHEN_FULL_DEFAULT) {
    if (parts_.creationOptions.on_full != nullptr && !submission.policyAsked) return Step::kAskPolicy;
    policy = parts_.limits.options().when_full;
  }
  if (policy == LIBPOOL_WHEN_FULL_DEFAULT || policy == LIBPOOL_WHEN_FULL_REJECT) return submission.refuse(LIBPOOL_FULL);
  if (policy == LIBPOOL_WHEN_FULL_BLOCK) {
    if (!inside(ThreadScope::runnerRole(serial()))) return planBlock(submission);
    policy = LIBPOOL_WHEN_FULL_CALLER_RUNS;  // the pool's own task might be waiting for itself to make room
  }
  if (policy == LIBPOOL_WHEN_FULL_CALLER_RUNS) {
    const bool neverInline = (submission.description.flags & LIBPOOL_TASK_NEVER_INLINE) != 0;
    if (neverInline || inside(ThreadScope::Role::kTimer)) return submission.refuse(LIBPOOL_FULL);
    if (serial()) return submission.refuse(LIBPOOL_DEADLOCK);
  }
  return planInsideSubmit(submission, policy);
}

// For the policies that call users' code inside the submit. That code may submit again, so the stack can run out.
Step Admission::planInsideSubmit(Submission& submission, std::uint32_t policy) {
  if (!submission.hasStack.has_value()) return Step::kCheckStack;
  if (!*submission.hasStack) return planDeferral(submission);
  if (policy == LIBPOOL_WHEN_FULL_DISCARD_OLDEST) return planDiscardOldest(submission);
  const bool runs = policy == LIBPOOL_WHEN_FULL_CALLER_RUNS;
  if (!accept(submission, runs ? TaskRecord::Phase::kRunning : TaskRecord::Phase::kClaimed)) return Step::kDone;
  parts_.submits.beginOnCallerThread();
  if (runs) {
    parts_.submits.countCallerRun();
    return Step::kRunInline;
  }
  if (submission.task.record != nullptr) parts_.timers.forget(*submission.task.record);
  submission.victim = submission.task;
  return Step::kDiscard;
}

Step Admission::planDiscardOldest(Submission& submission) {
  if (!parts_.queue.prepareVictim()) return Step::kPlanAgain;
  // The newcomer is queued first, so that it is a candidate too. No worker can take it in between.
  if (!acceptIntoQueue(submission, submission.wakes)) return Step::kDone;
  if (!parts_.queue.takeVictim(parts_.limits.freeForOrdinaryTasks(load()), submission.victim,
                               submission.victimsArgument))
    return Step::kDone;
  takeOverFromPool(submission.victim, TaskRecord::Phase::kQueued);
  return Step::kDiscard;
}

Step Admission::planDeferral(Submission& submission) {
  auto* deferred = os::create<DeferredTask>(submission.task);
  if (deferred == nullptr) return submission.refuse(LIBPOOL_NO_MEMORY);
  if (!accept(submission, TaskRecord::Phase::kQueued)) {
    os::destroy(deferred);
    return Step::kDone;
  }
  parts_.submits.dispatch();
  parts_.submits.closeFastPath();
  line_.add(*deferred);
  line_.setNeedsServing(true);
  return Step::kDone;
}

Step Admission::planBlock(Submission& submission) {
  // Room may depend on a deadline that this thread has to fire, or on a task that it has to end.
  if (inside(ThreadScope::Role::kTimer) || inside(ThreadScope::Role::kDraining)) return submission.refuse(LIBPOOL_FULL);
  const bool arrives = !std::exchange(submission.inLine, true);
  if (arrives) {
    const os::Nanos timeout = submission.description.block_timeout_ns;
    submission.blockDeadline =
        std::min(os::deadlineAfter(timeout == 0 ? os::kForever : timeout), submission.deadline());
    line_.add(submission.blocked.emplace(submission));
    parts_.submits.closeFastPath();
    if (submission.group != nullptr) {
      submission.groupHold.emplace(*submission.group)
          .notifyOnCancel(submission.cancelLink.emplace(&submission.blocked->changed));
    }
  } else if (os::hasPassed(submission.blockDeadline)) {
    return submission.refuse(LIBPOOL_TIMEOUT);
  }
  submission.blocked->mayStartWorker = submission.mayStartWorker;
  submission.spins = parts_.spins && line_.size() == 1;
  submission.ticket = submission.blocked->changed.ticket();
  // Again after the ticket: a group's cancel notifies the submitter without the pool's locks.
  if (submission.group != nullptr && submission.group->cancelled()) return submission.refuse(LIBPOOL_CANCELLED);
  if (arrives && submission.spins) return Step::kPauseForRoom;
  line_.setNeedsServing(true);
  return Step::kWaitForRoom;
}

bool Admission::serveLine(Wakes& wakes) {
  BlockedSubmitter* blocked = line_.firstBlocked();
  // One who lacks more than room finds that out by planning again, and holds up no deferred task meanwhile.
  const bool mustPlan =
      blocked != nullptr && (!parts_.lifecycle.running() || !parts_.workers.anyStarted() ||
                             (blocked->submission.has(TaskRecord::kTimed) && !parts_.timers.threadIsRunning()));
  bool placed = false;
  for (int step = 0; step < kDeferredPlacedPerStep; ++step) {
    const bool deferredIsNext = mustPlan ? line_.deferredCount() > 0 : line_.deferredIsFirst();
    if (!deferredIsNext || !hasRoom() || !parts_.queue.reserve()) break;
    parts_.queue.push(line_.take(*line_.firstDeferred()));
    placed = true;
  }
  if (placed) {
    parts_.queue.keepInboxShort();
    wakes.worker = parts_.idle.signalWork();
  }
  if (blocked != nullptr && !mustPlan && !line_.deferredIsFirst() && hasRoom()) {
    acceptIntoQueue(blocked->submission, wakes);
    line_.remove(*blocked);
    wakes.submitter = blocked->changed.notifyAll();
    placed = true;
  } else if (mustPlan || (blocked != nullptr && blocked->mayStartWorker &&
                          parts_.limits.wantsWorker(parts_.workers.count(), true, true))) {
    wakes.submitter = blocked->changed.notifyAll();
  }
  line_.setNeedsServing(!line_.empty());
  return placed && !line_.empty();
}

}  // namespace libpool
