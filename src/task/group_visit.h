// One call's stay in a group, to wait for its members or to cancel them.
//
// A visit keeps the group alive, since a callback may release the handle. It looks at each member only once: a cursor,
// which is an ownerless link among the members, keeps its place while the group's lock is dropped. It drops that lock
// after every few members, so a large group holds nobody up.
#pragma once

#include "task/group.h"

namespace libpool {

class Group::Visit {
 public:
  enum class Until { kEmpty, kNextEnded };

  // What a waiter who helps makes of one member.
  enum class Choice {
    kPass,     // not for this thread, until the member next falls due
    kClaimed,  // this thread now owns it
    kAskPool,  // it depends on the member's pool, which cannot be asked under the group's lock
    kStuck,    // nobody can run it
  };

  // What a waiting thread can say of the members.
  struct Waiter {
    bool helps = false;
    absl::FunctionRef<Choice(Task&)> consider;  // asked only if it helps
    bool mayBeStuck = false;
    // True for a member that cannot end while this thread waits; asked only if mayBeStuck.
    absl::FunctionRef<bool(Task&)> stuck;
    // If set, every waiter that names this pool passes the same members, and so goes on where the last one stopped.
    const Executor* bookmark = nullptr;
  };

  struct Result {
    libpool_status_t status = LIBPOOL_OK;
    Task* ended = nullptr;
    Task* claimed = nullptr;  // run it, then wait again
    Executor* poolToAsk = nullptr;
  };

  explicit Visit(Group& group);
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

  // A deadline of 0 polls.
  Result wait(Until until, os::Nanos deadline, const Waiter& waiter);

  // Refuses further members, and asks members to stop up to the first that leaves a duty. None after the last.
  Task::Duty stopNext(Task::Reason reason);
  void rewind();

  // Has a cancel notify `event`, if it comes while this visit lasts.
  void notifyOnCancel(Link<os::Event>& event);

 private:
  struct Search {
    Task* found = nullptr;
    bool paused = false;  // the lock was dropped, so anything may have changed
  };

  // Moves the cursor up to the first member that matches, or some way toward the end.
  Search advance(Link<Task>& cursor, absl::FunctionRef<bool(Task&)> matches)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(group_.lock_);
  Link<Task>& bookmarkOf(const Executor* pool) ABSL_EXCLUSIVE_LOCKS_REQUIRED(group_.lock_);
  void passWatchOn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(group_.lock_);
  void sleep(Until until, os::Nanos deadline, const Waiter& waiter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(group_.lock_);

  Group& group_;
  // A cursor that is not linked stands before the first member.
  Link<Task> cursor_ ABSL_GUARDED_BY(group_.lock_){nullptr};  // for helping or cancelling
  Link<Task> stuckCursor_ ABSL_GUARDED_BY(group_.lock_){nullptr};
  Link<os::Event>* blocked_ = nullptr;
  const Executor* helped_ = nullptr;  // the bookmark of a visit that has watched for arrivals
};

}  // namespace libpool
