// Every thread's LocalWork in one pool, and how free workers learn that there is something to steal.
//
// Each worker has a LocalWork, and any other thread borrows one for its outermost join. It is active while its owner
// may push to it. None is freed before the pool, so thieves walk the list with no lock.
//
// A push must call for a worker while `wanted_` is set.
//
//   Owner (its own lock held)      Worker about to sleep, or to stop searching (submit lock held)
//   1. push                        1. set wanted_
//   2. read wanted_                2. pass through the lock of each active LocalWork
//                                  3. look for work on offer
//
// The two meet on the owner's lock: either the owner sees the flag, or the worker sees the push. The flag is cleared
// once a worker searches, or when there is no worker left to wake or start.
#pragma once

#include "stealing/local_work.h"

namespace libpool {

class WorkBoard {
 public:
  WorkBoard(RecordStore& store, FinishCounts& finishes) : store_(store), finishes_(finishes) {}
  WorkBoard(const WorkBoard&) = delete;
  WorkBoard& operator=(const WorkBoard&) = delete;
  ~WorkBoard();

  // ---- With no lock ----

  // False in a pool that neither steals tasks nor has a join under way, which then pays for nothing else here.
  [[nodiscard]] bool inUse() const { return activeCount_.load(std::memory_order_relaxed) > 0; }
  [[nodiscard]] bool workerIsWanted() const { return wanted_.load(std::memory_order_relaxed); }

  // One that seems to have work on offer, or null. Each thief starts behind its own, so that they spread out.
  [[nodiscard]] LocalWork* findVictim(const LocalWork* thief) const;

  // ---- Under the submit lock ----

  // An inactive one. Null on exhaustion.
  LocalWork* borrow(bool forTasks);
  void giveBack(LocalWork& work);
  void setActive(LocalWork& work, bool active);

  // Sets the flag, and says whether anything is on offer.
  bool wantWorker();
  void stopWantingWorker() { wanted_.store(false, std::memory_order_relaxed); }

  // Has every later push and take see what this thread has written.
  void synchronizeWithOwners();
  // Takes and claims some waiting task.
  bool evict(Task& task, ArgumentBuffer& buffer);
  void addTo(libpool_stats_t& stats) const;

 private:
  RecordStore& store_;
  FinishCounts& finishes_;
  // Written under the submit lock.
  os::Atomic<LocalWork*> first_{nullptr};
  os::Atomic<std::uint32_t> activeCount_{0};
  os::Atomic<bool> wanted_{true};
  List<LocalWork> active_;
  List<LocalWork> unused_;
};

}  // namespace libpool
