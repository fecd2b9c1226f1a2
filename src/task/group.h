// A set of tasks to wait for, collect or cancel.
//
// - A task is a member from its acceptance until it is published, and leaves in the same critical section, so a
//   group and a future never disagree. A member's record cannot be freed while the group's lock is held.
// - A collecting group owns one reference to each member, and passes it on through `next`.
// - Submitters and enders do not share a lock. A task joins a list of arrivals, and whoever needs to see it admits them
//   all to the members at once.
// - The group is freed once it has no member and nothing holds it: its handle, or a Visit.
// - Lock order: a pool's locks, lock_, arrivalLock_.
#pragma once

#include "absl/functional/function_ref.h"
#include "libpool.h"
#include "os/descriptors.h"
#include "os/event.h"
#include "task/task.h"

namespace libpool {

class Group {
 public:
  class Visit;

  explicit Group(bool collects) : collects_(collects) {}

  [[nodiscard]] bool inherited() const { return stamp_.inherited(); }
  [[nodiscard]] bool collects() const { return collects_; }
  [[nodiscard]] bool cancelled() const { return cancelled_.load(std::memory_order_acquire); }

  // ---- For pools ----

  // False if the group is cancelled.
  [[nodiscard]] bool join(Task& task);
  // Undoes a join whose submit was refused after all.
  void withdraw(Task& task);
  // Shows a member that has fallen due to the waiters who would run it.
  void offer(Task& task);
  // `publish` ends the task. True if the caller must release the reference that nobody is left to collect.
  [[nodiscard]] bool leave(Task& task, absl::FunctionRef<void()> publish);

  // ---- For the handle ----

  // The next ended member, or null.
  Task* poll();
  libpool_status_t descriptor(os::PollHandle& descriptor);
  void release();

 private:
  Task* takeEnded() ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  void admitArrivals() ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  bool empty() ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  // Takes a member off the list.
  void detach(Task& task) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock_);
  // Unlocks, and frees the group if nothing is left to keep it.
  void unlockOrFree() ABSL_UNLOCK_FUNCTION(lock_);

  const os::ProcessStamp stamp_ = os::ProcessStamp::current();
  const bool collects_;
  os::Atomic<bool> cancelled_{false};  // written under both locks

  alignas(os::kCacheLine) os::Lock arrivalLock_;
  List<Task> arrivals_ ABSL_GUARDED_BY(arrivalLock_);
  std::uint64_t joined_ ABSL_GUARDED_BY(arrivalLock_) = 0;
  bool arrivalWatched_ ABSL_GUARDED_BY(arrivalLock_) = false;  // a waiter wants the next to notify changed_

  alignas(os::kCacheLine) os::Lock lock_ ABSL_ACQUIRED_BEFORE(arrivalLock_);
  List<Task> members_ ABSL_GUARDED_BY(lock_);       // and the cursors of visits, which have no owner
  List<Task> ended_ ABSL_GUARDED_BY(lock_);         // in the order they ended
  List<os::Event> blocked_ ABSL_GUARDED_BY(lock_);  // what blocked submitters sleep on
  os::ReadyFlag readyFlag_ ABSL_GUARDED_BY(lock_);  // set while ended_ is not empty
  std::uint64_t admitted_ ABSL_GUARDED_BY(lock_) = 0;
  std::uint64_t left_ ABSL_GUARDED_BY(lock_) = 0;
  std::uint32_t holds_ ABSL_GUARDED_BY(lock_) = 1;
  std::uint32_t waiters_ ABSL_GUARDED_BY(lock_) = 0;
  libpool_status_t firstFailure_ ABSL_GUARDED_BY(lock_) = LIBPOOL_OK;
  bool spins_ ABSL_GUARDED_BY(lock_) = false;  // as the latest member to be admitted says
  bool released_ ABSL_GUARDED_BY(lock_) = false;

  alignas(os::kCacheLine) os::Event changed_;
};

// One call's stay in a group. It keeps the group alive, since a callback may release the handle, and keeps its place
// among the members while the lock is dropped, so that it looks at each only once.
class Group::Visit {
 public:
  enum class Until { kEmpty, kNextEnded };

  // What a waiting thread can say of the members.
  struct Waiter {
    bool helps = false;
    // True for a member that cannot end while this thread waits; asked only if mayBeStuck.
    absl::FunctionRef<bool(Task&)> stuck;
    bool mayBeStuck = false;
    // Takes ownership of a member that this thread should run; asked only if it helps.
    absl::FunctionRef<bool(Task&)> claim;
  };

  struct Result {
    libpool_status_t status = LIBPOOL_OK;
    Task* ended = nullptr;
    Task* claimed = nullptr;  // run it, then wait again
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

  // Has a cancel notify `event` for as long as this visit lasts.
  void notifyOnCancel(Link<os::Event>& event);

 private:
  // Moves the cursor past the first member that matches, or to the end.
  Task* advanceTo(absl::FunctionRef<bool(Task&)> matches) ABSL_EXCLUSIVE_LOCKS_REQUIRED(group_.lock_);
  void sleep(os::Nanos deadline, bool watchesArrivals) ABSL_EXCLUSIVE_LOCKS_REQUIRED(group_.lock_);
  bool allMembers(absl::FunctionRef<bool(Task&)> match) ABSL_EXCLUSIVE_LOCKS_REQUIRED(group_.lock_);

  Group& group_;
  Link<Task> cursor_ ABSL_GUARDED_BY(group_.lock_){nullptr};  // not linked: before the first member
  Link<os::Event>* blocked_ = nullptr;
};

}  // namespace libpool
