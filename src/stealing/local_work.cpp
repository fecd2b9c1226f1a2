#include "stealing/local_work.h"

namespace libpool {

LocalWork::~LocalWork() {
  if (Tasks* tasks = tasks_.load(std::memory_order_relaxed)) os::destroy(tasks);
}

bool LocalWork::prepareForTasks(RecordStore& store) {
  if (tasks_.load(std::memory_order_relaxed) != nullptr) return true;
  auto* tasks = os::create<Tasks>(store);
  if (tasks != nullptr && tasks->own.initialize() && tasks->fromOutside.initialize()) {
    // Release: thieves look at the sizes with no lock.
    tasks_.store(tasks, std::memory_order_release);
    return true;
  }
  if (tasks != nullptr) os::destroy(tasks);
  return false;
}

void LocalWork::addTo(libpool_stats_t& stats) const {
  stats.queued += taskCount();
  if (const Tasks* tasks = tasks_.load(std::memory_order_acquire)) stats.accepted += tasks->accepted.read();
}

void LocalWork::lockShared() { lock_.lockShared(); }

bool LocalWork::unlockShared() {
  const bool wanted = workerWanted_.load(std::memory_order_relaxed);
  lock_.unlockShared([&] { return !watched_ && !workerWanted_.load(std::memory_order_relaxed); });
  return wanted;
}

bool LocalWork::pushForkShared(Fork& fork) {
  os::checkers::ignoreRaces(&fork, sizeof fork);
  os::checkers::release(&forks_);
  os::Wake wake;
  lockShared();
  forks_.push(fork);
  if (std::exchange(watched_, false)) wake = changed_.notifyAll();
  return unlockShared();
}

bool LocalWork::popForkShared(Fork& fork) {
  lockShared();
  const bool kept = forks_.pop(fork);
  unlockShared();
  return kept;
}

void LocalWork::completeFork(Fork& fork, libpool_status_t status) {
  os::checkers::release(&changed_);
  os::Wake wake;
  lockShared();
  // Release: what the fork wrote.
  fork.theft().status.store(status, std::memory_order_release);
  if (std::exchange(watched_, false)) wake = changed_.notifyAll();
  unlockShared();
}

bool LocalWork::takeOldest(Task& task, ArgumentBuffer& buffer) {
  Tasks* tasks = tasks_.load(std::memory_order_acquire);
  return tasks != nullptr && (tasks->fromOutside.take(task, buffer) || tasks->own.take(task, buffer));
}

Loot LocalWork::steal(LocalWork& thief, Task& task, ArgumentBuffer& buffer, const StopSignal& stop) {
  lock_.lock();
  Loot loot{.fork = forks_.steal(thief)};
  loot.hasTask = !loot && !stop.raised() &&
                 claimFirst(task, TaskRecord::Phase::kRunning, [&] { return takeOldest(task, buffer); });
  lock_.unlock();
  if (loot.fork != nullptr) os::checkers::acquire(&forks_);
  return loot;
}

bool LocalWork::evict(Task& task, ArgumentBuffer& buffer) {
  lock_.lock();
  const bool evicted = claimFirst(task, TaskRecord::Phase::kClaimed, [&] { return takeOldest(task, buffer); });
  lock_.unlock();
  return evicted;
}

bool LocalWork::takeToMove(Task& task, ArgumentBuffer& buffer) {
  lock_.lock();
  const bool taken = takeOldest(task, buffer);
  lock_.unlock();
  if (taken && task.record != nullptr) task.record->residence().work = nullptr;
  return taken;
}

bool LocalWork::remove(TaskRecord& record) {
  lock_.lock();
  const bool here = record.segment() != nullptr;
  if (here) tasks().own.remove(record);
  lock_.unlock();
  return here;
}

// While the stolen fork is not complete, all that this owner has on offer was forked beneath it: a thread steals only
// when it has no fork of its own on offer.
Fork* LocalWork::awaitOrHelp(Fork& stolen, LocalWork* helper, bool spins) {
  const auto complete = [&] { return stolen.theft().status.load(std::memory_order_acquire) != LIBPOOL_EMPTY; };
  if (spins) os::spinBriefly([&] { return complete() || (helper != nullptr && forks_.hasAny()); });
  while (!complete()) {
    lock_.lock();
    // Again under the lock: once the fork is complete, the owner goes on to unrelated work.
    const bool waits = !complete();
    Fork* fork = waits && helper != nullptr ? forks_.steal(*helper) : nullptr;
    const std::uint32_t ticket = changed_.ticket();
    if (waits && fork == nullptr) watched_ = true;
    lock_.unlock();
    if (fork != nullptr) {
      os::checkers::acquire(&forks_);
      return fork;
    }
    if (waits) changed_.wait(ticket, os::kForever, os::Event::Spin{spins});
  }
  os::checkers::acquire(&changed_);
  return nullptr;
}

}  // namespace libpool
