// Statuses, the exceptions that carry them, and what the library says about itself.
#ifndef LIBPOOL_STATUS_HPP
#define LIBPOOL_STATUS_HPP

#include <cstdint>
#include <stdexcept>

#include "../libpool.h"

namespace libpool {
inline namespace wrapper_v0_2 {

/// The answer of a call, or how a task ended. Each is the LIBPOOL_ constant of the same name.
enum class Status : libpool_status_t {
  ok = LIBPOOL_OK,
  invalid = LIBPOOL_INVALID,
  no_memory = LIBPOOL_NO_MEMORY,
  no_thread = LIBPOOL_NO_THREAD,
  full = LIBPOOL_FULL,
  shut_down = LIBPOOL_SHUT_DOWN,
  timeout = LIBPOOL_TIMEOUT,
  deadlock = LIBPOOL_DEADLOCK,
  interrupted = LIBPOOL_INTERRUPTED,
  empty = LIBPOOL_EMPTY,
  forked = LIBPOOL_FORKED,
  too_late = LIBPOOL_TOO_LATE,
  failed = LIBPOOL_FAILED,
  aborted = LIBPOOL_ABORTED,
  cancelled = LIBPOOL_CANCELLED,
  expired = LIBPOOL_EXPIRED,
  discarded = LIBPOOL_DISCARDED,
};

/// "LIBPOOL_FULL", for example.
inline const char* name(Status status) { return libpool_status_name(static_cast<libpool_status_t>(status)); }
/// One sentence.
inline const char* message(Status status) { return libpool_status_message(static_cast<libpool_status_t>(status)); }
inline const char* version() { return libpool_version(); }
/// The CPUs this process may use, by its affinity and cgroup quota.
inline std::uint32_t cpu_count() { return libpool_cpu_count(); }

/// A call failed, or a task ended with neither a value nor an exception of its own.
class Error : public std::runtime_error {
 public:
  explicit Error(Status status, const char* reason = nullptr)
      : std::runtime_error(reason != nullptr && *reason != '\0' ? reason : message(status)), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

/// A task that lets this escape after an interrupt ends as cancelled or expired, not as aborted.
class Interrupted : public Error {
 public:
  Interrupted() : Error(Status::interrupted) {}
};

namespace detail {

inline void check(Status status) {
  if (status != Status::ok) throw Error(status);
}
inline void check(libpool_status_t status) { check(Status{status}); }

// False if the time ran out.
inline bool check_wait(libpool_status_t status) {
  if (status != LIBPOOL_TIMEOUT) check(status);
  return status == LIBPOOL_OK;
}

}  // namespace detail

}  // namespace wrapper_v0_2
}  // namespace libpool

#endif
