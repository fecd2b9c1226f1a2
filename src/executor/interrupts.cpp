// Interrupts, as a running task sees them. A task is interrupted if its record says so or its pool is stopping. It
// pays for a delivery only once it listens, by sleeping or by registering a call.
#include "executor/executor.h"
#include "task/callback.h"

namespace libpool {

bool Executor::isInterrupted(const Frame& frame) {
  for (const Frame* source = &frame; source != nullptr; source = source->leader) {
    if (source->pool.state() >= RunState::kStop || (source->task != nullptr && source->task->interrupted()))
      return true;
  }
  return false;
}

// A task whose loop was told has been cut short too, unless the interrupt was for the loop's pool alone.
void Executor::tell(Frame& frame) {
  for (Frame* told = &frame; told != nullptr && isInterrupted(*told); told = told->leader) {
    os::checkers::acquire(told->pool.stopToken());
    if (told->task != nullptr) os::checkers::acquire(told->task->startToken());
    const os::Locked locked(told->listeningLock);
    told->told = true;
  }
}

bool Executor::interrupted() {
  Frame* frame = Frame::runningTask();
  if (frame == nullptr || !isInterrupted(*frame)) return false;
  tell(*frame);
  return true;
}

bool Executor::toldOfInterrupt() {
  Frame* frame = Frame::runningTask();
  if (frame == nullptr) return false;
  if (!frame->listening) return frame->told;
  const os::Locked locked(frame->listeningLock);  // an interrupter may be about to call its wake
  return frame->told;
}

libpool_status_t Executor::sleep(os::Nanos duration) {
  const os::Nanos deadline = os::deadlineAfter(duration);
  Frame* frame = Frame::runningTask();
  if (frame == nullptr) {
    os::sleepUntil(deadline);
    return LIBPOOL_OK;
  }
  listen(*frame);
  if (frame->interrupt.sleepUntil(deadline, [&] { return isInterrupted(*frame); })) return LIBPOOL_OK;
  tell(*frame);
  return LIBPOOL_INTERRUPTED;
}

libpool_status_t Executor::onInterrupt(Interrupt::Call call) {
  Frame* frame = Frame::runningTask();
  if (frame == nullptr) return LIBPOOL_INVALID;
  listen(*frame);
  if (frame->interrupt.replaceCall(call, [&] { return isInterrupted(*frame); })) return LIBPOOL_OK;
  if (call.wake != nullptr) tell(*frame);
  callIfSet(call.wake, call.argument);
  return LIBPOOL_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each change of pool between nested loops
void Executor::listen(Frame& frame) {
  const os::Locked setUp(frame.listeningLock);
  if (frame.listening) return;
  frame.listening = true;
  frame.listensToTask = frame.task != nullptr && frame.task->listen(frame);
  if (Frame* leader = frame.leader) {
    listen(*leader);
    frame.listensToLeader = leader->interrupt.addFollower(frame.follower, [&] { return isInterrupted(*leader); });
  }
  Executor& pool = frame.pool;
  const os::Locked locked(pool.submitLock_);
  frame.listensToPool = pool.state() < RunState::kStop;
  if (frame.listensToPool) pool.listeners_.pushBack(frame.poolListener);
}

void Executor::stopListening(Frame& frame) {
  int owed = frame.listensToTask && frame.task->stopListening() ? 1 : 0;
  if (frame.listensToLeader && !frame.leader->interrupt.removeFollower(frame.follower)) ++owed;
  {
    const os::Locked locked(frame.pool.submitLock_);
    // shutdownNow takes a listener off the list when it sets out to deliver.
    if (frame.listensToPool && !frame.poolListener.linked()) ++owed;
    frame.poolListener.unlink();
  }
  frame.interrupt.reset(owed);
  frame.listening = false;
}

void Executor::deliver(Frame& listener) {
  const Interrupt::Call call = listener.interrupt.raise();
  const absl::Cleanup delivered = [&] { listener.interrupt.delivered(call); };
  const Frame frame(listener.pool, Frame::Role::kCallback, listener.task);
  if (call.wake != nullptr) tell(listener);
  andThen([&] { callIfSet(call.wake, call.argument); },
          [&] {
            repeatWhile([&] {
              Frame* follower = listener.interrupt.takeFollower();
              if (follower != nullptr) deliver(*follower);
              return follower != nullptr;
            });
          });
}

}  // namespace libpool
