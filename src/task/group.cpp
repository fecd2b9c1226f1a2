#include "task/group.h"

#include "task/callback.h"

namespace libpool {

void Group::admitArrivals() {
  const os::Locked locked(arrivalLock_);
  if (arrivals_.empty()) return;
  spins_ = arrivals_.end().previous().owner()->is(Task::kSpins);
  members_.append(arrivals_);
  admitted_ = joined_;
}

bool Group::empty() {
  if (left_ == admitted_) admitArrivals();
  return left_ == admitted_;
}

void Group::detach(Task& task) {
  if (task.membership().number > admitted_) admitArrivals();
  task.membership().link.unlink();
}

void Group::unlockOrFree() {
  const bool unused = holds_ == 0 && empty();
  lock_.unlock();
  if (unused) os::destroy(this);
}

bool Group::join(Task& task) {
  os::Wake wake;
  const os::Locked locked(arrivalLock_);
  if (cancelled()) return false;
  task.membership().number = ++joined_;
  arrivals_.pushBack(task.membership().link);
  if (std::exchange(arrivalWatched_, false)) wake = changed_.notifyAll();
  return true;
}

void Group::withdraw(Task& task) {
  lock_.lock();
  detach(task);
  ++left_;
  const os::Wake wake = changed_.notifyAll();
  unlockOrFree();
}

void Group::offer(Task& task) {
  const os::Locked locked(lock_);
  // To the back, where every cursor has yet to see it.
  detach(task);
  members_.pushBack(task.membership().link);
  if (waiters_ > 0) changed_.notifyAll();
}

bool Group::leave(Task& task, absl::FunctionRef<void()> publish) {
  lock_.lock();
  detach(task);
  ++left_;
  if (firstFailure_ == LIBPOOL_OK) firstFailure_ = task.outcome();
  const bool uncollected = collects_ && released_;
  if (collects_ && !released_) {
    ended_.pushBack(task.membership().link);
    readyFlag_.set(true);
  }
  publish();
  const os::Wake wake = waiters_ > 0 && (collects_ || empty()) ? changed_.notifyAll() : os::Wake();
  unlockOrFree();
  return uncollected;
}

Task* Group::takeEnded() {
  Task* task = ended_.popFront();
  readyFlag_.set(!ended_.empty());
  return task;
}

Task* Group::poll() {
  const os::Locked locked(lock_);
  return takeEnded();
}

libpool_status_t Group::descriptor(os::PollHandle& descriptor) {
  const os::Locked locked(lock_);
  descriptor = readyFlag_.open();
  readyFlag_.set(!ended_.empty());
  return descriptor < 0 ? LIBPOOL_NO_MEMORY : LIBPOOL_OK;
}

void Group::release() {
  repeatWhile([&] {
    lock_.lock();
    released_ = true;
    readyFlag_.close();
    Task* task = ended_.popFront();
    if (task == nullptr) {
      --holds_;
      unlockOrFree();
      return false;
    }
    lock_.unlock();
    task->release();
    return true;
  });
}

Group::Visit::Visit(Group& group) : group_(group) {
  const os::Locked locked(group_.lock_);
  ++group_.holds_;
}

Group::Visit::~Visit() {
  group_.lock_.lock();
  cursor_.unlink();
  if (blocked_ != nullptr) blocked_->unlink();
  --group_.holds_;
  group_.unlockOrFree();
}

Task* Group::Visit::advanceTo(absl::FunctionRef<bool(Task&)> matches) {
  Link<Task>& end = group_.members_.end();
  Link<Task>* link = cursor_.linked() ? &cursor_.next() : &end.next();
  cursor_.unlink();
  while (link != &end && (link->owner() == nullptr || !matches(*link->owner()))) link = &link->next();
  cursor_.insertBefore(link == &end ? end : link->next());
  return link->owner();
}

bool Group::Visit::allMembers(absl::FunctionRef<bool(Task&)> match) {
  Link<Task>& end = group_.members_.end();
  for (Link<Task>* link = &end.next(); link != &end; link = &link->next()) {
    if (link->owner() != nullptr && !match(*link->owner())) return false;
  }
  return true;
}

Group::Visit::Result Group::Visit::wait(Until until, os::Nanos deadline, const Waiter& waiter) {
  const os::Locked locked(group_.lock_);
  // One stuck member holds up a wait for all; a wait for the next is stuck only if every member is.
  const bool oneSticks = waiter.mayBeStuck && until == Until::kEmpty;
  for (;;) {
    if (Task* task = until == Until::kNextEnded ? group_.takeEnded() : nullptr) return {.ended = task};
    group_.admitArrivals();
    if (group_.empty()) return {.status = until == Until::kEmpty ? group_.firstFailure_ : LIBPOOL_EMPTY};
    if (waiter.mayBeStuck && !oneSticks && allMembers(waiter.stuck)) return {.status = LIBPOOL_DEADLOCK};
    if (oneSticks && advanceTo(waiter.stuck) != nullptr) return {.status = LIBPOOL_DEADLOCK};
    if (waiter.helps) {
      if (oneSticks) cursor_.unlink();  // that search has used the cursor up
      if (Task* task = advanceTo(waiter.claim)) return {.claimed = task};
    }
    if (os::hasPassed(deadline)) return {.status = LIBPOOL_TIMEOUT};
    sleep(deadline, waiter.helps || waiter.mayBeStuck);
  }
}

void Group::Visit::sleep(os::Nanos deadline, bool watchesArrivals) {
  const std::uint32_t ticket = group_.changed_.ticket();
  if (watchesArrivals) {
    const os::Locked locked(group_.arrivalLock_);
    // One may have come since they were admitted.
    if (!group_.arrivals_.empty()) return;
    group_.arrivalWatched_ = true;
  }
  const os::Event::Spin spin{group_.spins_};
  ++group_.waiters_;
  group_.lock_.unlock();
  group_.changed_.wait(ticket, deadline, spin);
  group_.lock_.lock();
  --group_.waiters_;
}

Task::Duty Group::Visit::stopNext(Task::Reason reason) {
  const os::Locked locked(group_.lock_);
  if (!group_.cancelled()) {
    group_.arrivalLock_.lock();
    group_.cancelled_.store(true, std::memory_order_release);
    group_.arrivalLock_.unlock();
    group_.admitArrivals();
    group_.blocked_.forEach([](os::Event& event) { event.notifyAll(); });
  }
  Task::Duty duty;
  advanceTo([&](Task& task) { return static_cast<bool>(duty = task.requestStop(reason)); });
  return duty;
}

void Group::Visit::rewind() {
  const os::Locked locked(group_.lock_);
  cursor_.unlink();
}

void Group::Visit::notifyOnCancel(Link<os::Event>& event) {
  const os::Locked locked(group_.lock_);
  blocked_ = &event;
  group_.blocked_.pushBack(event);
}

}  // namespace libpool
