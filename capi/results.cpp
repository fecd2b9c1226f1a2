// Futures and groups.
#include "handles.h"

#include "calls/cancel.h"
#include "calls/reschedule.h"
#include "calls/waits.h"

using namespace libpool;
using namespace libpool::capi;

namespace {

bool hasEnded(libpool_future_t* future) { return isUsable(future) && await(unwrap(future), 0) != LIBPOOL_TIMEOUT; }

bool collects(libpool_group_t* group) { return isUsable(group) && unwrap(group).collects(); }

void interruptAll(Group& group) { cancel(group, TaskRecord::Reason::kInterrupt); }

TaskRecord::Reason reasonFor(int interrupt) {
  return interrupt != 0 ? TaskRecord::Reason::kInterrupt : TaskRecord::Reason::kCancel;
}

}  // namespace

LIBPOOL_FAST_PATH libpool_status_t libpool_future_get(libpool_future_t* future, int64_t timeout_ns, void** result) {
  clear(result);
  if (!isUsable(future)) return refusal(future);
  const libpool_status_t status = await(unwrap(future), timeout_ns);
  if (result != nullptr && status != LIBPOOL_TIMEOUT && status != LIBPOOL_DEADLOCK) *result = unwrap(future).result();
  return status;
}

int libpool_future_error(libpool_future_t* future) { return hasEnded(future) ? unwrap(future).error() : 0; }

const char* libpool_future_message(libpool_future_t* future) {
  return hasEnded(future) ? unwrap(future).message() : "";
}

void* libpool_future_arg(libpool_future_t* future) {
  return isLive(future) ? unwrap(future).task().callable.argument : nullptr;
}

LIBPOOL_FAST_PATH int libpool_future_cancel(libpool_future_t* future, int interrupt) {
  return isUsable(future) && cancel(unwrap(future), reasonFor(interrupt)) ? 1 : 0;
}

LIBPOOL_FAST_PATH libpool_status_t libpool_future_reschedule(libpool_future_t* future, int64_t delay_ns) {
  return isUsable(future) ? reschedule(unwrap(future), delay_ns) : refusal(future);
}

int64_t libpool_future_delay(libpool_future_t* future) { return isUsable(future) ? timeUntilDue(unwrap(future)) : 0; }

LIBPOOL_FAST_PATH libpool_status_t libpool_future_on_done(libpool_future_t* future,
                                                          void (*done)(void* context, libpool_status_t outcome),
                                                          void* context) {
  return isUsable(future) && done != nullptr ? unwrap(future).onDone({done, context}) : refusal(future);
}

libpool_future_t* libpool_future_retain(libpool_future_t* future) {
  if (isLive(future)) unwrap(future).retain();
  return future;
}

LIBPOOL_FAST_PATH void libpool_future_release(libpool_future_t* future) {
  if (isUsable(future)) unwrap(future).release();
}

libpool_status_t libpool_group_create(uint32_t flags, libpool_group_t** group) {
  clear(group);
  if (group == nullptr || (flags & ~uint32_t{LIBPOOL_GROUP_COLLECT | LIBPOOL_GROUP_FAIL_FAST}) != 0)
    return LIBPOOL_INVALID;
  const auto onFailure = (flags & LIBPOOL_GROUP_FAIL_FAST) != 0 ? interruptAll : nullptr;
  if (os::watchForks()) *group = wrap(os::create<Group>((flags & LIBPOOL_GROUP_COLLECT) != 0, onFailure));
  return *group != nullptr ? LIBPOOL_OK : LIBPOOL_NO_MEMORY;
}

libpool_status_t libpool_group_wait(libpool_group_t* group, int64_t timeout_ns) {
  if (!isUsable(group)) return refusal(group);
  return await(unwrap(group), MemberCursor::Until::kEmpty, timeout_ns).status;
}

libpool_status_t libpool_group_next(libpool_group_t* group, int64_t timeout_ns, libpool_future_t** future) {
  clear(future);
  if (!collects(group) || future == nullptr) return refusal(group);
  const MemberCursor::Result result = await(unwrap(group), MemberCursor::Until::kNextEnded, timeout_ns);
  *future = wrap(result.ended);
  return result.status;
}

libpool_status_t libpool_group_fd(libpool_group_t* group, int* fd) {
  if (fd != nullptr) *fd = -1;
  return collects(group) && fd != nullptr ? unwrap(group).descriptor(*fd) : refusal(group);
}

void libpool_group_cancel(libpool_group_t* group, int interrupt) {
  if (isUsable(group)) cancel(unwrap(group), reasonFor(interrupt));
}

void libpool_group_release(libpool_group_t* group) {
  if (isUsable(group)) unwrap(group).release();
}
