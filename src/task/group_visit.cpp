#include "task/group_visit.h"

namespace libpool {
namespace {

constexpr int kMembersPerStep = 256;

}  // namespace

Group::Visit::Visit(Group& group) : group_(group) {
  os::checkers::ignoreRaces(this, sizeof *this);
  const os::Locked locked(group_.lock_);
  ++group_.holds_;
}

Group::Visit::~Visit() {
  group_.lock_.lock();
  passWatchOn();
  cursor_.unlink();
  stuckCursor_.unlink();
  if (blocked_ != nullptr) blocked_->unlink();
  --group_.holds_;
  group_.unlockOrFree();
}

Group::Visit::Search Group::Visit::advance(Link<Task>& cursor, absl::FunctionRef<bool(Task&)> matches) {
  Link<Task>& end = group_.members_.end();
  Link<Task>* link = cursor.linked() ? &cursor.next() : &end.next();
  cursor.unlink();
  for (int passed = 0; link != &end; link = &link->next()) {
    if (link->owner() == nullptr) continue;
    if (passed++ == kMembersPerStep) {
      cursor.insertBefore(*link);
      group_.lock_.unlock();
      os::giveWay();
      group_.lock_.lock();
      return {.paused = true};
    }
    if (matches(*link->owner())) break;
  }
  cursor.insertBefore(*link);
  return {.found = link->owner()};
}

Link<Task>& Group::Visit::bookmarkOf(const Executor* pool) {
  for (Bookmark& bookmark : group_.bookmarks_) {
    if (bookmark.pool == pool) return bookmark.position;
  }
  Bookmark& oldest = group_.bookmarks_[group_.bookmarksMade_++ % group_.bookmarks_.size()];
  oldest.pool = pool;
  oldest.position.unlink();
  return oldest.position;
}

Group::Visit::Result Group::Visit::wait(Until until, os::Nanos deadline, const Waiter& waiter) {
  const os::Locked locked(group_.lock_);
  const bool forAll = until == Until::kEmpty;
  for (;;) {
    if (Task* task = forAll ? nullptr : group_.takeEnded()) return {.ended = task};
    group_.admitArrivals();
    if (group_.empty()) {
      os::checkers::acquire(&group_);
      return {.status = forAll ? group_.outcome_ : LIBPOOL_EMPTY};
    }
    if (waiter.mayBeStuck) {
      // One stuck member holds up a wait for all; a wait for the next is stuck only if every member is.
      Link<Task>& cursor = waiter.bookmark != nullptr && !waiter.helps ? bookmarkOf(waiter.bookmark) : stuckCursor_;
      const Search search = advance(cursor, [&](Task& task) { return waiter.stuck(task) == forAll; });
      if (search.paused) continue;
      if ((search.found != nullptr) == forAll) return {.status = LIBPOOL_DEADLOCK};
    }
    if (waiter.helps) {
      Choice choice = Choice::kPass;
      const Search search = advance(waiter.bookmark != nullptr ? bookmarkOf(waiter.bookmark) : cursor_,
                                    [&](Task& task) { return (choice = waiter.consider(task)) != Choice::kPass; });
      if (search.paused) continue;
      if (choice == Choice::kClaimed) {
        passWatchOn();
        return {.claimed = search.found};
      }
      if (choice == Choice::kAskPool) return {.poolToAsk = search.found->pool()};
      if (choice == Choice::kStuck) return {.status = LIBPOOL_DEADLOCK};
    }
    if (os::hasPassed(deadline)) return {.status = LIBPOOL_TIMEOUT};
    sleep(until, deadline, waiter);
  }
}

// This waiter may have been the only one that an arrival woke, and now stops looking.
void Group::Visit::passWatchOn() {
  if (helped_ == nullptr || group_.watchers() == 0) return;
  const Link<Task>& bookmark = bookmarkOf(helped_);
  const os::Locked locked(group_.arrivalLock_);
  group_.arrivalWatched_ = true;
  if (!group_.arrivals_.empty() || &bookmark.next() != &group_.members_.end()) group_.notifyOfArrival();
}

void Group::Visit::sleep(Until until, os::Nanos deadline, const Waiter& waiter) {
  const bool watchesArrivals = waiter.helps || waiter.mayBeStuck;
  const unsigned kind = (until == Until::kEmpty ? kForAll : kForNext) + (watchesArrivals ? kWatchesArrivals : 0U);
  const std::uint32_t ticket = group_.changed_[kind].ticket();
  if (watchesArrivals) {
    const os::Locked locked(group_.arrivalLock_);
    // One may have come since they were admitted.
    if (!group_.arrivals_.empty()) return;
    group_.arrivalWatched_ = true;
    helped_ = waiter.mayBeStuck ? nullptr : waiter.bookmark;
    group_.watchersPool_ = group_.watchers() == 0 || group_.watchersPool_ == helped_ ? helped_ : nullptr;
  }
  // Every spinner sees every notification, so only the first waiter spins.
  const os::Event::Spin spin{group_.spins_ && group_.waiters_ == 0};
  const std::uint32_t mayStick = waiter.mayBeStuck ? 1 : 0;
  ++group_.waiters_;
  ++group_.waitersOfKind_[kind];
  group_.waitersThatMayStick_ += mayStick;
  group_.lock_.unlock();
  group_.changed_[kind].wait(ticket, deadline, spin);
  group_.lock_.lock();
  --group_.waiters_;
  --group_.waitersOfKind_[kind];
  group_.waitersThatMayStick_ -= mayStick;
}

Task::Duty Group::Visit::stopNext(Task::Reason reason) {
  const os::Locked locked(group_.lock_);
  if (!group_.cancelled()) {
    group_.arrivalLock_.lock();
    group_.cancelled_.store(true, std::memory_order_release);
    group_.arrivalLock_.unlock();
    group_.admitArrivals();
  }
  while (os::Event* blocked = group_.blocked_.popFront()) {
    os::Wake wake = blocked->notifyAll();
    group_.lock_.unlock();
    wake = {};
    group_.lock_.lock();
  }
  Task::Duty duty;
  while (advance(cursor_, [&](Task& task) { return static_cast<bool>(duty = task.requestStop(reason)); }).paused) {
  }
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
