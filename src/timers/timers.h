// A pool's delays, periods and deadlines, and the state of the thread that fires them. Guarded by the submit lock.
//
// - The timer thread starts with the first timed task: none -> starting -> running. A failed start goes back to none.
// - It sleeps until the earliest time, and is woken if an earlier one comes. It runs no task: a due one is queued.
// - A record in a heap cannot be freed, because the thread that ends it first calls `forget`.
// - A delayed task that someone has claimed stays counted until that thread calls `takeOver`.
// - Moving a timer later only writes the new time into its record. The heap learns of it when the old time comes.
#pragma once

#include "absl/functional/function_ref.h"
#include "os/thread.h"
#include "timers/timer_heap.h"

namespace libpool {

class Timers {
 public:
  // What the timer thread should do next.
  struct Next {
    enum Kind { kExpire, kRetryStart, kAdmit, kPostponed, kFreeSurplus, kSleep } kind;
    TaskRecord* record = nullptr;  // taken out of its heap, unless it is postponed
    bool sorted = false;           // it may now be known that nothing is due
  };

  explicit Timers(os::BlockStock& blocks)
      : blocks_(blocks), delays_(TimerHeap::Kind::kDelays, blocks), deadlines_(TimerHeap::Kind::kDeadlines, blocks) {}

  [[nodiscard]] std::uint64_t delayedCount() const { return delayed_; }
  [[nodiscard]] bool empty() const { return delays_.empty() && deadlines_.empty(); }
  [[nodiscard]] bool anyMayBeDue() const { return os::hasPassed(delays_.earliest()); }

  // ---- Tasks ----

  // Makes room for `add`. False on exhaustion.
  [[nodiscard]] bool reserve(const TaskRecord& record);
  void add(TaskRecord& record, os::Nanos submitted, os::Nanos due, os::Nanos deadline);
  // Has a periodic task wait for its next run.
  void repeat(TaskRecord& record, os::Nanos started);
  // Needs no lock to move a task later. False if the task is not waiting to fall due, or was due by `now`.
  [[nodiscard]] static bool setDue(TaskRecord& record, os::Nanos now, os::Nanos due, bool mayBeEarlier);
  // After setDue has moved it earlier.
  void moveToDue(TaskRecord& record, os::Nanos now);
  // Delayed to Queued, and on offer to those who wait for its group. False if someone has claimed it.
  [[nodiscard]] bool fallDue(TaskRecord& record);
  // Stops counting a delayed task that the caller has claimed.
  void takeOver(TaskRecord& record);
  // Once for each task, by the thread that ends it.
  void forget(TaskRecord& record);

  // ---- Emptying. None of these may overlap an `add` or a `repeat` of the kind that it takes. ----

  // Claims the earliest delayed task, or returns null. Drops `lock` for a while if distant timers must be sorted first.
  TaskRecord* claimEarliest(os::Lock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock);
  TaskRecord* takeAnyDeadline() { return deadlines_.empty() ? nullptr : &deadlines_.popAny(); }
  TaskRecord* takePeriodic() { return series_.popFront(); }
  // Takes a task that is due after `time`, or returns null. `dueFrom` is the search's own, and starts as SIZE_MAX. May
  // drop `lock` for a while.
  TaskRecord* takeDueAfter(os::Nanos time, std::size_t& dueFrom, os::Lock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock);

  // ---- For an idle worker ----
  //
  // A due task would wait for two wake-ups in a row: the timer thread's, and then a worker's. So one worker may sleep
  // until a near task's time too, and take it if it wakes first. Nothing relies on that.

  // When the caller should wake by itself, or never.
  os::Nanos volunteer(os::Nanos now);
  // Moves the earliest task to Queued, if it is due. The caller must queue it.
  TaskRecord* takeIfDue(os::Nanos now);

  // ---- Retrying the start of a worker, with back-off ----

  [[nodiscard]] bool startRetryIsScheduled() const { return startRetryAt_ != os::kForever; }
  void scheduleStartRetry();
  void resetStartBackOff() { startRetryDelay_ = 0; }

  // ---- The thread ----

  [[nodiscard]] bool hasThread() const { return thread_ != ThreadState::kNone; }
  [[nodiscard]] bool threadIsRunning() const { return thread_ == ThreadState::kRunning; }
  // Waits out another thread's start, with `lock` dropped. False if the start is the calling thread's own.
  bool awaitThreadStart(os::Lock& lock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(lock);
  void beginThreadStart();
  void endThreadStart(bool started);

  // `time` is the latest reading of the clock, which this may renew. A due task is admitted only if `reserveInQueue`.
  Next next(os::Nanos& time, absl::FunctionRef<bool()> reserveInQueue);
  void sleepAndUnlock(os::Nanos time, os::Lock& lock) ABSL_UNLOCK_FUNCTION(lock);
  void wakeThread() { wakeThreadBy(0); }
  // Once the thread has freed the surplus of spare blocks, or is about to.
  void stopKeepingBlocks();

 private:
  enum class ThreadState { kNone, kStarting, kRunning };

  void insert(TimerHeap& heap, os::Nanos time, TaskRecord& record, os::Nanos now);
  // Takes the earliest delay. Null if its time was moved, in which case it is put back.
  TaskRecord* popUnlessPostponed(os::Nanos now);
  void wakeThreadBy(os::Nanos time);

  os::BlockStock& blocks_;
  TimerHeap delays_;
  TimerHeap deadlines_;
  List<TaskRecord> series_;  // periodic tasks that shutdown has yet to cancel
  std::uint64_t delayed_ = 0;
  std::uint32_t added_ = 0;
  os::Nanos keepsBlocksUntil_ = os::kForever;
  os::Nanos hasVolunteerFor_ = 0;
  os::Nanos startRetryAt_ = os::kForever;
  os::Nanos startRetryDelay_ = 0;
  ThreadState thread_ = ThreadState::kNone;
  os::ThreadId starter_;
  os::Nanos sleepsUntil_ = 0;  // 0: the thread is awake
  os::Event changed_;
  os::Event startDecided_;
};

}  // namespace libpool
