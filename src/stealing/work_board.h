// Every thread's LocalWork in one pool, and how free workers learn that there is something to steal.
//
// Each worker has a LocalWork, and any other thread borrows one for its outermost join. It is active while its owner
// may push to it. None is freed before the pool, so thieves walk the list with no lock.
//
// A push must call for a worker while `wanted_` is set.
//
//   Owner (its own lock held)      Last searcher, about to sleep or to stop (submit lock held)
//   1. push                        1. set wanted_
//   2. read wanted_                2. pass through the lock of each active LocalWork
//                                  3. look for work on offer
//
// The two meet on the owner's lock: either the owner sees the flag, or the worker sees the push. The flag is cleared
// by the one pusher that goes on to summon a worker, and stays so while a worker searches or there is none left to wake
// or start. Steps 2 and 3 cost as much as there are workers, so they are skipped wherever an offer is already in sight.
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

  // Clears the flag. True if it was set, and the caller must then summon a worker, unless one is searching.
  [[nodiscard]] bool claimCall() { return workerIsWanted() && wanted_.exchange(false, std::memory_order_relaxed); }

  // One that seems to have work on offer, or null. Each `turn` starts at another place: thieves that always robbed a
  // neighbour would get ever smaller pieces of one task tree.
  [[nodiscard]] LocalWork* findVictim(const LocalWork* thief, std::uint32_t turn = 0) const;

  // ---- Under the submit lock ----

  // An inactive one. Null on exhaustion.
  LocalWork* borrow(bool forTasks);
  void giveBack(LocalWork& work);
  void setActive(LocalWork& work, bool active);

  // Sets the flag, and says whether anything is on offer.
  bool wantWorker();
  void stopWantingWorker() { wanted_.store(false, std::memory_order_relaxed); }
  // Whether nothing is on offer, except from pushers that are about to call for a worker.
  [[nodiscard]] bool knownEmpty() const { return foundEmpty_ && workerIsWanted(); }

  // Has every later push and take see what this thread has written.
  void synchronizeWithOwners();
  // Takes and claims some waiting task.
  bool evict(Task& task, ArgumentBuffer& buffer);
  void addTo(libpool_stats_t& stats) const;

 private:
  RecordStore& store_;
  FinishCounts& finishes_;
  // Written under the submit lock, except by claimCall.
  os::Atomic<LocalWork*> first_{nullptr};
  os::Atomic<std::uint32_t> activeCount_{0};
  os::Atomic<bool> wanted_{true};
  bool foundEmpty_ = true;  // by the last look after the flag was set
  List<LocalWork> active_;
  List<LocalWork> unused_;
};

}  // namespace libpool
