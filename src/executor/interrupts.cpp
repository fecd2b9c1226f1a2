// Interrupts, as a running task sees them. A task is interrupted if its record says so or its pool is stopping. It
// pays for a delivery only once it listens, by sleeping or by registering a call.
#include "executor/executor.h"
#include "task/callback.h"

namespace libpool {

bool Executor::isInterrupted(const Frame& frame) {
  return frame.pool.state() >= RunState::kStop || (frame.task != nullptr && frame.task->interrupted());
}

bool Executor::interrupted() {
  const Frame* frame = Frame::runningTask();
  return frame != nullptr && isInterrupted(*frame);
}

libpool_status_t Executor::sleep(os::Nanos duration) {
  const os::Nanos deadline = os::deadlineAfter(duration);
  Frame* frame = Frame::runningTask();
  if (frame == nullptr) {
    os::sleepUntil(deadline);
    return LIBPOOL_OK;
  }
  frame->pool.listen(*frame);
  return frame->interrupt.sleepUntil(deadline, [&] { return isInterrupted(*frame); }) ? LIBPOOL_OK
                                                                                      : LIBPOOL_INTERRUPTED;
}

libpool_status_t Executor::onInterrupt(Interrupt::Call call) {
  Frame* frame = Frame::runningTask();
  if (frame == nullptr) return LIBPOOL_INVALID;
  frame->pool.listen(*frame);
  if (!frame->interrupt.replaceCall(call, [&] { return isInterrupted(*frame); })) callIfSet(call.wake, call.argument);
  return LIBPOOL_OK;
}

void Executor::listen(Frame& frame) {
  if (std::exchange(frame.listening, true)) return;
  frame.listensToTask = frame.task != nullptr && frame.task->listen(frame);
  const os::Locked locked(submitLock_);
  frame.listensToPool = state() < RunState::kStop;
  if (frame.listensToPool) listeners_.pushBack(frame.poolListener);
}

void Executor::stopListening(Frame& frame) {
  int owed = frame.listensToTask && frame.task->stopListening() ? 1 : 0;
  {
    const os::Locked locked(submitLock_);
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
  callIfSet(call.wake, call.argument);
}

}  // namespace libpool
