// What one thread has on offer to others: the forks of its joins and, for a worker of a stealing pool, tasks.
//
// One biased lock guards it all, so its owner usually pays for no atomic operation.
//
// - A push tells its caller whether to call for a worker. It reads that under the lock, and the lock is never biased
//   while the answer is yes; see work_board.h.
// - A worker that has tasks here counts as busy, and that one count stands for them all.
// - A record that someone else has claimed is dropped by whoever meets it. It then counts as in flight by itself, so
//   that the pool outlives the claim.
#pragma once

#include "os/biased_lock.h"
#include "queue/fifo.h"
#include "state/task_counts.h"
#include "stealing/fork_stack.h"

namespace libpool {

// What a thief came away with.
struct Loot {
  Fork* fork = nullptr;
  bool hasTask = false;

  explicit operator bool() const { return fork != nullptr || hasTask; }
};

class alignas(os::kCacheLine) LocalWork {
 public:
  struct Tasks {
    explicit Tasks(RecordStore& store) : own(store.blocks(), true), fromOutside(store.blocks()), records(store) {}

    os::Counter accepted;
    Fifo own;                        // submitted by this worker's tasks
    Fifo fromOutside;                // a batch of plain tasks from the pool's queue
    RecordStore::Dispenser records;  // the owner's, and needs no lock
  };

  LocalWork(const os::Atomic<bool>& workerWanted, FinishCounts& finishes)
      : workerWanted_(workerWanted), finishes_(finishes) {}
  LocalWork(const LocalWork&) = delete;
  LocalWork& operator=(const LocalWork&) = delete;
  ~LocalWork();

  // Makes it able to hold tasks. False on exhaustion.
  [[nodiscard]] bool prepareForTasks(RecordStore& store);

  // ---- With no lock, and so only hints to anyone but the owner ----

  [[nodiscard]] std::uint64_t taskCount() const {
    const Tasks* tasks = tasks_.load(std::memory_order_acquire);
    return tasks == nullptr ? 0 : tasks->own.size() + tasks->fromOutside.size();
  }
  [[nodiscard]] bool hasAny() const { return forks_.hasAny() || taskCount() > 0; }
  [[nodiscard]] bool hasTasksFromOutside() const { return tasks().fromOutside.size() > 0; }
  void addTo(libpool_stats_t& stats) const;

  // ---- For the owner ----

  // Takes the lock, and says whether it is biased, which unlockAsOwner needs to know.
  [[nodiscard]] bool lockAsOwner() {
    if (ABSL_PREDICT_TRUE(lock_.tryEnterBiased())) return true;
    lockShared();
    return false;
  }

  // True if the caller must call for a worker, provided that it has pushed something.
  bool unlockAsOwner(bool biased) {
    if (ABSL_PREDICT_FALSE(!biased)) return unlockShared();
    lock_.leaveBiased();
    return false;
  }

  // The queues may be changed only between those two.
  [[nodiscard]] Tasks& tasks() const { return *tasks_.load(std::memory_order_relaxed); }

  // True if the caller must call for a worker.
  bool pushFork(Fork& fork) {
    if (ABSL_PREDICT_FALSE(!lock_.tryEnterBiased())) return pushForkShared(fork);
    forks_.push(fork);
    lock_.leaveBiased();
    return false;
  }

  // False if it was stolen.
  bool popFork(Fork& fork) {
    if (ABSL_PREDICT_FALSE(!lock_.tryEnterBiased())) return popForkShared(fork);
    const bool kept = forks_.pop(fork);
    lock_.leaveBiased();
    return kept;
  }

  // Takes its own newest task, or else the oldest from outside; or those first. Takes nothing once `stop` is raised.
  bool takeTask(Task& task, ArgumentBuffer& buffer, const StopSignal& stop, bool outsideFirst) {
    const bool biased = lockAsOwner();
    Tasks& held = tasks();
    // Read under the lock that shutdownNow takes before it evicts: no task starts after that.
    const bool taken = !stop.raised() && ((outsideFirst && held.fromOutside.take(task, buffer)) ||
                                          claimFirst(task, TaskRecord::Phase::kRunning,
                                                     [&] { return held.own.takeNewest(task, buffer); }) ||
                                          held.fromOutside.take(task, buffer));
    unlockAsOwner(biased);
    return taken;
  }

  // Reports the end of a fork that the owner stole. The fork may be gone when this returns.
  void completeFork(Fork& fork, libpool_status_t status);

  // ---- For any thread ----

  // Takes the oldest fork, or else the oldest task, which it moves to the Running phase. No task once `stop` is raised.
  Loot steal(LocalWork& thief, Task& task, ArgumentBuffer& buffer, const StopSignal& stop);
  // Takes and claims the oldest task.
  bool evict(Task& task, ArgumentBuffer& buffer);
  // Takes the oldest task, whoever has claimed it, for the pool's queue. Needs the submit lock.
  bool takeToMove(Task& task, ArgumentBuffer& buffer);
  // Takes a claimed record out. False if it was dropped earlier.
  bool remove(TaskRecord& record);

  // For the thread whose fork this owner has stolen. Waits until the owner has completed that fork, and then returns
  // null. If `helper` is given, it may first return a fork that the owner has made since, for `helper` to run.
  Fork* awaitOrHelp(Fork& stolen, LocalWork* helper, bool spins);

  // Afterwards this thread sees every earlier push, and every later one sees what this thread wrote before.
  void synchronize() {
    lock_.lock();
    lock_.unlock();
  }

 private:
  friend class WorkBoard;

  // Takes tasks until it has one that nobody else has claimed.
  template <typename Take>
  bool claimFirst(Task& task, TaskRecord::Phase phase, const Take& take) {
    while (take()) {
      if (ABSL_PREDICT_TRUE(task.record == nullptr)) return true;
      if (task.record->move(TaskRecord::Phase::kQueued, phase)) {
        task = task.record->task();
        return true;
      }
      finishes_.countOneMoreInFlight();
    }
    return false;
  }

  bool takeOldest(Task& task, ArgumentBuffer& buffer);
  LIBPOOL_SLOW_PATH void lockShared();
  LIBPOOL_SLOW_PATH bool pushForkShared(Fork& fork);
  LIBPOOL_SLOW_PATH bool popForkShared(Fork& fork);
  // True if a worker is wanted.
  LIBPOOL_SLOW_PATH bool unlockShared();

  os::BiasedLock lock_;
  os::Atomic<Tasks*> tasks_{nullptr};  // set once
  ForkStack forks_;
  const os::Atomic<bool>& workerWanted_;
  FinishCounts& finishes_;
  bool watched_ = false;     // a thread in awaitOrHelp wants the next fork or completion to notify changed_
  bool losingBias_ = false;  // the board is between beginLock and finishLock; guarded by the submit lock
  os::Event changed_;

  // The board's, guarded by the submit lock. `next_` is constant.
  alignas(os::kCacheLine) LocalWork* next_ = nullptr;
  Link<LocalWork> boardLink_{this};  // among the active or the unused
};

}  // namespace libpool
