// The version, and the statuses in words.
#include "handles.h"

namespace {

struct StatusText {
  libpool_status_t status;
  const char* name;
  const char* message;
};

#define STATUS(status, message) \
  { status, #status, message }

constexpr StatusText kStatuses[] = {
    STATUS(LIBPOOL_OK, "It succeeded."),
    STATUS(LIBPOOL_INVALID, "An argument is invalid, and nothing was changed."),
    STATUS(LIBPOOL_NO_MEMORY, "There was not enough memory, or no descriptor or thread key was left."),
    STATUS(LIBPOOL_NO_THREAD, "No thread could be started to run the task."),
    STATUS(LIBPOOL_FULL, "The queue is full and the pool is at max_threads."),
    STATUS(LIBPOOL_SHUT_DOWN, "The pool is shut down and accepts no new tasks."),
    STATUS(LIBPOOL_TIMEOUT, "The time allowed for the wait ran out."),
    STATUS(LIBPOOL_DEADLOCK, "The wait could never end, because it waits for the calling thread."),
    STATUS(LIBPOOL_INTERRUPTED, "The task was asked to stop."),
    STATUS(LIBPOOL_EMPTY, "The group has no member left."),
    STATUS(LIBPOOL_FORKED, "The handle belongs to the parent process, so create a new one after fork."),
    STATUS(LIBPOOL_TOO_LATE, "The task is no longer waiting to fall due."),
    STATUS(LIBPOOL_FAILED, "The task's function returned an error code."),
    STATUS(LIBPOOL_ABORTED, "The task threw an exception or ended its thread."),
    STATUS(LIBPOOL_CANCELLED, "The task or its group was cancelled."),
    STATUS(LIBPOOL_EXPIRED, "The task's timeout ran out before it ended."),
    STATUS(LIBPOOL_DISCARDED, "The task was dropped because the pool was full."),
};

StatusText textOf(libpool_status_t status) {
  for (const StatusText& text : kStatuses) {
    if (text.status == status) return text;
  }
  return {status, "LIBPOOL_UNKNOWN", "This is not a libpool status."};
}

}  // namespace

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char* libpool_version(void) {
  return VERSION_TEXT(LIBPOOL_VERSION_MAJOR, LIBPOOL_VERSION_MINOR, LIBPOOL_VERSION_PATCH);
}

const char* libpool_status_name(libpool_status_t status) { return textOf(status).name; }

const char* libpool_status_message(libpool_status_t status) { return textOf(status).message; }
