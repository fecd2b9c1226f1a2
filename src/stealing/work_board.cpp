#include "stealing/work_board.h"

namespace libpool {

WorkBoard::~WorkBoard() {
  for (LocalWork* work = first_.load(std::memory_order_relaxed); work != nullptr;)
    os::destroy(std::exchange(work, work->next_));
}

LocalWork* WorkBoard::findVictim(const LocalWork* thief, std::uint32_t turn) const {
  const std::uint32_t active = activeCount_.load(std::memory_order_relaxed);
  if (active == 0) return nullptr;
  // Acquire: pairs with `borrow`.
  LocalWork* const first = first_.load(std::memory_order_acquire);
  // Multiples of the golden ratio lie evenly spread, however few are taken.
  constexpr std::uint32_t kGoldenFraction = 0x9E3779B9;
  std::uint64_t skips = std::uint64_t{turn * kGoldenFraction} * active >> 32;
  LocalWork* start = first;
  for (; skips > 0 && start != nullptr; --skips) start = start->next_;
  for (LocalWork* work = start; work != nullptr; work = work->next_) {
    if (work != thief && work->hasAny()) return work;
  }
  for (LocalWork* work = first; work != start; work = work->next_) {
    if (work != thief && work->hasAny()) return work;
  }
  return nullptr;
}

LocalWork* WorkBoard::borrow(bool forTasks) {
  if (unused_.empty()) {
    auto* added = os::create<LocalWork>(wanted_, finishes_);
    if (added == nullptr) return nullptr;
    added->next_ = first_.load(std::memory_order_relaxed);
    first_.store(added, std::memory_order_release);
    unused_.pushFront(added->boardLink_);
  }
  return !forTasks || unused_.front()->prepareForTasks(store_) ? unused_.popFront() : nullptr;
}

void WorkBoard::giveBack(LocalWork& work) {
  setActive(work, false);
  unused_.pushFront(work.boardLink_);
}

void WorkBoard::setActive(LocalWork& work, bool active) {
  if (work.boardLink_.linked() == active) return;
  if (active) {
    active_.pushBack(work.boardLink_);
  } else {
    work.boardLink_.unlink();
    work.synchronize();  // ends its bias, which nobody would end while it is inactive
  }
  activeCount_.store(activeCount_.load(std::memory_order_relaxed) + (active ? 1 : -1), std::memory_order_relaxed);
}

bool WorkBoard::wantWorker() {
  if (knownEmpty()) return false;
  if (!workerIsWanted()) {
    wanted_.store(true, std::memory_order_relaxed);
    synchronizeWithOwners();
  }
  bool offered = false;
  active_.forEach([&](const LocalWork& work) { offered = offered || work.hasAny(); });
  foundEmpty_ = !offered;
  return offered;
}

void WorkBoard::synchronizeWithOwners() {
  bool anyWasBiased = false;
  active_.forEach([&](LocalWork& work) {
    if (!work.lock_.beginLock()) return work.lock_.unlock();
    work.losingBias_ = true;
    anyWasBiased = true;
  });
  if (!anyWasBiased) return;
  os::heavyBarrier();  // one for all, since each interrupts every CPU of the process
  active_.forEach([](LocalWork& work) {
    if (!std::exchange(work.losingBias_, false)) return;
    work.lock_.finishLock();
    work.lock_.unlock();
  });
}

bool WorkBoard::evict(Task& task, ArgumentBuffer& buffer) {
  for (LocalWork* work = first_.load(std::memory_order_relaxed); work != nullptr; work = work->next_) {
    if (work->taskCount() > 0 && work->evict(task, buffer)) return true;
  }
  return false;
}

void WorkBoard::addTo(libpool_stats_t& stats) const {
  for (const LocalWork* work = first_.load(std::memory_order_relaxed); work != nullptr; work = work->next_)
    work->addTo(stats);
}

}  // namespace libpool
