// A thread pool.
//
// Run states, which only advance, and only under the submit lock:
//
//   RUNNING    accepts tasks                      -> SHUTDOWN  by shutdown, or once idle after destroy
//   SHUTDOWN   runs what it has accepted          -> STOP      by shutdownNow, from either of these
//   STOP       interrupts, and starts no task     -> TIDYING   from SHUTDOWN or STOP, in tryTerminate alone
//   TIDYING    runs on_terminated                 -> TERMINATED
//
// Lock order: submit lock, take lock, then a group's lock or a stock of blocks. No callback runs under any.
//
// Invariants
// 1. An accepted task is counted in one place until it ends: delayed, in flight (queued or with a worker), or outside
//    (with another thread). Whoever claims a waiting task leaves it counted until retract, so the pool outlives claims.
// 2. A thread that uses the pool without its locks is a worker, holds a pin or is in a call on the handle. The pool
//    terminates only with no task, worker or pin left. Every change that might allow that ends in tryTerminate, after
//    which the pool may be gone.
// 3. A queued task has a worker: the last one retires only on an empty queue, under the submit lock, and whoever
//    loses it otherwise calls rescueQueue.
// 4. While a task is queued and a worker sleeps, some worker searches: see idle.cpp.
//
// The member functions are in one file for each job, as the headings below say.
#pragma once

#include "absl/functional/function_ref.h"
#include "executor/control.h"
#include "executor/options.h"
#include "executor/roster.h"
#include "executor/worker.h"
#include "libpool.h"
#include "os/thread_setup.h"
#include "queue/room_line.h"
#include "queue/task_queue.h"
#include "queue/timer_heap.h"
#include "task/group_visit.h"

#define LIBPOOL_REQUIRES ABSL_EXCLUSIVE_LOCKS_REQUIRED

namespace libpool {

// Made under the locks, and fired after them.
struct Wakes {
  os::Wake worker;
  os::Wake submitter;
};

class Executor {
 public:
  enum class Step;
  struct Reclaim {
    void (*call)(void* context, const libpool_task_t* task);
    void* context;
  };

  using LoopBody = int (*)(void* argument, std::size_t begin, std::size_t end);

  // The arguments of all these functions are valid, and the pool was made in this process.

  // ---- tuning.cpp ----
  static Executor* create(const libpool_options_t& options);  // null on exhaustion
  Executor(const libpool_options_t& resolved, os::Text name, RecordStore::Owner records);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  libpool_options_t options();
  libpool_status_t reconfigure(const libpool_options_t& options);
  libpool_status_t prestart();
  libpool_stats_t stats();

  // ---- admission.h and admission.cpp ----
  libpool_status_t execute(libpool_run_fn run, libpool_call_fn call, void* argument);
  LIBPOOL_FAST_PATH libpool_status_t submit(const libpool_task_t& description, libpool_future_t** future);
  LIBPOOL_FAST_PATH libpool_status_t submitBatch(libpool_task_t description, void* const* arguments, std::size_t count,
                                                 std::size_t& accepted);

  // ---- parallel_for.cpp ----
  libpool_status_t parallelFor(std::size_t count, std::size_t grain, LoopBody body, void* argument);

  // ---- cancellation.cpp ----
  static bool cancel(Task& task, Task::Reason reason);
  static void cancel(Group& group, Task::Reason reason);

  // ---- interrupts.cpp, for the task that this thread is running ----
  static bool interrupted();
  static bool toldOfInterrupt();
  static libpool_status_t sleep(os::Nanos duration);
  static libpool_status_t onInterrupt(Interrupt::Call call);
  LIBPOOL_SLOW_PATH static void stopListening(Frame& frame);

  // ---- waits.cpp ----
  static libpool_status_t await(Task& task, os::Nanos timeout);
  static Group::Visit::Result await(Group& group, Group::Visit::Until until, os::Nanos timeout);
  libpool_status_t waitIdle(os::Nanos timeout);
  libpool_status_t awaitTermination(os::Nanos timeout);

  // ---- termination.cpp ----
  void shutdown();
  std::size_t shutdownNow(Reclaim reclaim);
  void destroy();

  [[nodiscard]] bool inherited() const { return stamp_.inherited(); }

  // The options at creation: right for all that reconfigure cannot change.
  [[nodiscard]] const libpool_options_t& fixed() const { return fixed_; }

 private:
  enum class TimerThread { kNone, kStarting, kRunning };

  struct Ending {
    libpool_status_t outcome = LIBPOOL_ABORTED;
    int error = 0;
    os::Text message{};
    bool ran = true;
  };

  // ---- capacity.cpp ----
  bool mayQueueAtOnce() LIBPOOL_REQUIRES(submitLock_) {
    return ABSL_PREDICT_TRUE(dispatched_ < queueAtOnceBelow_) || refreshQueueAtOnce();
  }
  LIBPOOL_SLOW_PATH bool refreshQueueAtOnce() LIBPOOL_REQUIRES(submitLock_);
  std::uint64_t finishedJobs() const;
  std::uint64_t inFlight() const LIBPOOL_REQUIRES(submitLock_);
  std::uint64_t freeWorkers() const LIBPOOL_REQUIRES(submitLock_, takeLock_);
  std::uint64_t freeForOrdinaryTasks() const LIBPOOL_REQUIRES(submitLock_, takeLock_);
  std::uint64_t waitingJobs() const LIBPOOL_REQUIRES(submitLock_);
  bool queueIsFull() const LIBPOOL_REQUIRES(submitLock_, takeLock_);
  bool hasRoom() const LIBPOOL_REQUIRES(submitLock_, takeLock_);
  bool unbounded() const LIBPOOL_REQUIRES(submitLock_);
  bool growsFirst() const LIBPOOL_REQUIRES(submitLock_);
  bool belowCore() const LIBPOOL_REQUIRES(submitLock_);
  bool belowMax() const LIBPOOL_REQUIRES(submitLock_);
  void setControl(Control control) LIBPOOL_REQUIRES(submitLock_);

  // ---- admission.h and admission.cpp ----
  bool tryQueueAtOnce(const Job& job);
  os::Wake enqueue(const Job& job) LIBPOOL_REQUIRES(submitLock_);
  bool enqueueExempt(Task& task, os::Wake& wake) LIBPOOL_REQUIRES(submitLock_);
  bool needsRecord(const libpool_task_t& description) const;
  Task* createRecord(const libpool_task_t& description, unsigned traits, std::uint32_t references);
  LIBPOOL_SLOW_PATH libpool_status_t admitPlain(libpool_run_fn run, libpool_call_fn call, void* argument);
  LIBPOOL_SLOW_PATH libpool_status_t admit(const libpool_task_t& description, Task* task, libpool_future_t** future);
  Step planUnderLocks(Submission& submission);
  void carryThrough(Submission& submission, Step step);
  Step plan(Submission& submission) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  Step planWorker(Submission& submission, Worker& worker) LIBPOOL_REQUIRES(submitLock_);
  bool accept(Submission& submission, Task::Phase phase) LIBPOOL_REQUIRES(submitLock_);
  bool mayQueue(const Submission& submission) const LIBPOOL_REQUIRES(submitLock_);
  bool acceptIntoQueue(Submission& submission, Wakes& wakes) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  void unaccept(const Job& job) LIBPOOL_REQUIRES(submitLock_);

  // ---- when_full.cpp ----
  Step planWhenFull(Submission& submission) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  Step planInline(Submission& submission) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  Step planDiscard(Submission& submission, std::uint32_t policy) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  Step planDeferral(Submission& submission) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  Step planBlock(Submission& submission) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  bool askPolicy(Submission& submission);
  static void pauseForRoom();
  bool serveRoomLine(Wakes& wakes) LIBPOOL_REQUIRES(submitLock_, takeLock_);
  LIBPOOL_SLOW_PATH void lockAndServeRoomLine();
  void offerRoom() LIBPOOL_REQUIRES(submitLock_);

  // ---- workers.cpp ----
  Worker* reserveWorker() LIBPOOL_REQUIRES(submitLock_);
  void unreserveWorker(Worker& worker) LIBPOOL_REQUIRES(submitLock_);
  bool addWorker(Worker& worker);
  void confirmStart(Worker& worker) LIBPOOL_REQUIRES(submitLock_);
  void countFailedStart() LIBPOOL_REQUIRES(submitLock_);
  bool growForWaitingTasks();
  void serveAsWorker(Worker& worker);
  LIBPOOL_FAST_PATH void runWorker(Runner& runner);
  bool getTask(Runner& runner, Job& job);
  void retire(Worker& worker) LIBPOOL_REQUIRES(submitLock_);
  void removeFromRoster(Worker& worker) LIBPOOL_REQUIRES(submitLock_);
  void processWorkerExit(Runner& runner);
  void replaceWorker(Runner& runner);
  bool stranded() const LIBPOOL_REQUIRES(submitLock_);
  void rescueQueue(bool mayStartWorker);

  // ---- idle.h and idle.cpp ----
  bool takeNext(Runner& runner, Job& job) ABSL_UNLOCK_FUNCTION(takeLock_);
  bool lockAndTakeNext(Runner& runner, Job& job);
  LIBPOOL_SLOW_PATH bool awaitTask(Runner& runner, Job& job, bool collided);
  bool retryAfterCollision(Runner& runner, Job& job);
  bool othersAreFast(os::Nanos pause);
  bool standAside(Runner& runner);
  bool search(Runner& runner, Job& job);
  bool claimSearchRole(Worker& worker, std::uint32_t role);
  void stopSearching(Worker& worker);
  bool park(Worker& worker, bool leavesQueueToOthers = false);
  os::Wake signalWork() LIBPOOL_REQUIRES(submitLock_);
  LIBPOOL_SLOW_PATH os::Wake wakeWorker(Worker& worker) LIBPOOL_REQUIRES(submitLock_);
  void wakeAllWorkers();
  std::uint32_t setSearchToken(Worker& worker, std::uint32_t token);
  void noteSleepers() LIBPOOL_REQUIRES(submitLock_);
  bool workIsOver() const LIBPOOL_REQUIRES(submitLock_);

  // ---- threads.cpp ----
  bool launch(Worker& thread);
  static void threadMain(void* worker);
  void prepareThread(Worker& thread) const;
  bool tryToLeave(Worker& thread) LIBPOOL_REQUIRES(submitLock_);
  void leave(Worker& thread);
  void join(Worker& thread);
  bool onDepartedThread() const LIBPOOL_REQUIRES(submitLock_);
  void dispose();
  void joinLastAndFree();

  // ---- running.h and running.cpp ----
  void runJob(Runner& runner, const Job& job);
  void invoke(Frame& frame, const Job& job, Ending& ending);
  void afterRun(Runner& runner, const Job& job, Ending& ending);
  void finish(Runner& runner, const Job& job, Ending& ending);
  LIBPOOL_FAST_PATH void report(Runner& runner, Task& task, Ending ending);
  LIBPOOL_SLOW_PATH void complainOfAbort(const char* message) const;
  void markFree(Runner& runner);
  void beginOutside() LIBPOOL_REQUIRES(submitLock_);
  template <typename Body>
  void outside(Frame::Role role, const Body& body);
  LIBPOOL_FAST_PATH void runInline(const Job& job);
  LIBPOOL_FAST_PATH void endUnrun(const Job& job, libpool_status_t outcome, Reclaim reclaim = {});

  // ---- cancellation.cpp ----
  static void carryOut(const Task::Duty& duty, libpool_status_t outcome);
  void retract(Task& task, Task::Phase from) LIBPOOL_REQUIRES(submitLock_);
  bool evictQueued(Job& job) LIBPOOL_REQUIRES(submitLock_);
  bool evictDelayed(Job& job) LIBPOOL_REQUIRES(submitLock_);
  void moveOutside(const Job& job, Task::Phase from) LIBPOOL_REQUIRES(submitLock_);

  // ---- interrupts.cpp ----
  LIBPOOL_SLOW_PATH static bool isInterrupted(const Frame& frame);
  static void deliver(Frame& listener);
  static void tell(Frame& frame);
  static void listen(Frame& frame);

  // ---- waits.cpp ----
  LIBPOOL_SLOW_PATH static libpool_status_t awaitUnended(Task& task, os::Nanos timeout);
  bool hasFreeWorker();
  static bool mayHelp(Task& task);
  void runClaimed(Task& task);

  // ---- timers.cpp ----
  bool startTimerThread();
  void reserveTimerThread() LIBPOOL_REQUIRES(submitLock_);
  bool launchTimerThread();
  void replaceTimerThread();
  void serveAsTimer();
  bool fireNextTimer(os::Nanos& time);
  void sortDistantTimers(os::Nanos time) LIBPOOL_REQUIRES(submitLock_);
  bool retriesStarts() const LIBPOOL_REQUIRES(submitLock_);
  void scheduleStartRetry() LIBPOOL_REQUIRES(submitLock_);
  void retryStart() ABSL_UNLOCK_FUNCTION(submitLock_);
  void wakeTimerThreadBy(os::Nanos time) LIBPOOL_REQUIRES(submitLock_);
  void awaitNextTimer(os::Nanos time) ABSL_UNLOCK_FUNCTION(submitLock_);
  void admitDue() ABSL_UNLOCK_FUNCTION(submitLock_);
  Step planDelay(Submission& submission) LIBPOOL_REQUIRES(submitLock_);
  void addTimer(TimerHeap& heap, os::Nanos time, Task& task, os::Nanos now) LIBPOOL_REQUIRES(submitLock_);
  LIBPOOL_SLOW_PATH void forgetTimers(Task& task) LIBPOOL_REQUIRES(submitLock_);
  LIBPOOL_SLOW_PATH void endPeriod(Runner& runner, Task& task, Ending ending, os::Nanos started);
  bool timersAreOver() const LIBPOOL_REQUIRES(submitLock_);
  void cancelTimers(bool notYetDueToo);

  // ---- termination.cpp ----
  bool idle() const LIBPOOL_REQUIRES(submitLock_);
  void announceProgress() LIBPOOL_REQUIRES(submitLock_);
  void tryTerminate() ABSL_UNLOCK_FUNCTION(submitLock_);
  void whilePinned(Frame::Role role, absl::FunctionRef<void()> body);
  LIBPOOL_SLOW_PATH void unpin(bool mayStartWorker = true);

  // Acquire: a task that sees STOP sees what was written before shutdownNow.
  [[nodiscard]] Control control() const { return Control(control_.load(std::memory_order_acquire)); }
  [[nodiscard]] RunState state() const { return control().state(); }
  [[nodiscard]] std::uint32_t workerCount() const { return control().workers(); }
  [[nodiscard]] bool serial() const { return hasFlag(fixed_, LIBPOOL_POOL_SERIAL); }
  [[nodiscard]] Frame::Role runnerRole() const { return serial() ? Frame::Role::kSerialRunner : Frame::Role::kRunner; }
  // What users' race checkers are told that threads meet on. A task with a record has tokens of its own for its start.
  [[nodiscard]] const void* startToken(const Job& job) const {
    return job.task != nullptr ? job.task->startToken() : &dispatched_;
  }
  [[nodiscard]] const void* endToken() const { return &finished_; }
  [[nodiscard]] const void* stopToken() const { return &control_; }
  [[nodiscard]] const void* successionToken() const { return &roster_; }
  [[nodiscard]] bool ranked() const { return fixed_.queue == LIBPOOL_QUEUE_PRIORITY; }

  // Constant, or written under the submit lock and rarely.
  const os::ProcessStamp stamp_ = os::ProcessStamp::current();
  const os::Text name_;
  const libpool_options_t fixed_;
  const RecordStore::Owner records_;
  const os::ThreadSetup threadSetup_;
  const bool spins_ = threadSetup_.parallel();
  os::Atomic<std::uint32_t> control_{0};
  os::Atomic<bool> leaveAsked_{false};         // STOP, or more workers than max_threads
  os::Atomic<std::uint32_t> idleWatchers_{0};  // wait_idle calls, and destroy

  // The submitters' side.
  alignas(os::kCacheLine) os::Lock submitLock_;
  std::uint64_t dispatched_ ABSL_GUARDED_BY(submitLock_) = 0;  // ever queued or given to a worker, and not taken back
  std::uint64_t queueAtOnceBelow_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint64_t accepted_ ABSL_GUARDED_BY(submitLock_) = 0;
  List<Worker> sleepers_ ABSL_GUARDED_BY(submitLock_);  // the most recent first

  alignas(os::kCacheLine) os::Atomic<std::uint32_t> searchers_{0};  // the sum of the workers' search tokens

  // The workers' side.
  alignas(os::kCacheLine) os::Lock takeLock_ ABSL_ACQUIRED_AFTER(submitLock_);
  bool roomWatched_ ABSL_GUARDED_BY(takeLock_) = false;  // the next worker must serve the line for room
  os::Counter finished_;                                 // jobs that workers let go of, written under the take lock
  os::Counter finishedEarly_;                            // the same without the lock, just before a report
  TaskQueue queue_;                                      // its head is on the same cache line

  // Away from the fast path.
  alignas(os::kCacheLine) libpool_options_t tuning_ ABSL_GUARDED_BY(submitLock_);
  Roster roster_ ABSL_GUARDED_BY(submitLock_);
  List<Worker> unjoined_ ABSL_GUARDED_BY(submitLock_);  // threads that have left; the oldest first
  List<Frame> listeners_ ABSL_GUARDED_BY(submitLock_);  // running tasks to which STOP owes a delivery
  std::uint64_t pins_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint64_t outsideBegun_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint64_t timesIdle_ ABSL_GUARDED_BY(submitLock_) = 0;  // while someone watched
  std::uint64_t rejected_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint64_t callerRan_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint64_t threadFailures_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint32_t largestSize_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint32_t workersNumbered_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint32_t startedWorkers_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint32_t leavingThreads_ ABSL_GUARDED_BY(submitLock_) = 0;
  std::uint32_t deepRuns_ ABSL_GUARDED_BY(submitLock_) = 0;  // nested runs that may be near the end of their stack
  RoomLine roomLine_ ABSL_GUARDED_BY(submitLock_);
  bool reaping_ ABSL_GUARDED_BY(submitLock_) = false;
  bool rescuing_ ABSL_GUARDED_BY(submitLock_) = false;
  bool closing_ ABSL_GUARDED_BY(submitLock_) = false;  // destroy was called
  bool freesItself_ ABSL_GUARDED_BY(submitLock_) = false;
  os::Counter outsideEnded_;
  os::Atomic<std::uint32_t> cpus_{0};  // for parallelFor, once it has asked
  Tally sharedTally_;                  // of other threads, and of workers that have left
  os::Event becameIdle_;
  os::Event terminated_;
  os::Event startDecided_;
  os::Event threadJoined_;

  // Timers.
  alignas(os::kCacheLine) TimerHeap delays_ ABSL_GUARDED_BY(submitLock_){&Timing::delayPosition, records_->blocks()};
  TimerHeap deadlines_ ABSL_GUARDED_BY(submitLock_){&Timing::deadlinePosition, records_->blocks()};
  List<Task> series_ ABSL_GUARDED_BY(submitLock_);          // periodic tasks that shutdown has yet to cancel
  std::uint64_t delayed_ ABSL_GUARDED_BY(submitLock_) = 0;  // in delays_, or claimed and not yet retracted
  std::uint64_t timersNumbered_ ABSL_GUARDED_BY(submitLock_) = 0;
  TimerThread timerThread_ ABSL_GUARDED_BY(submitLock_) = TimerThread::kNone;
  os::ThreadId timerStarter_ ABSL_GUARDED_BY(submitLock_){};
  os::Nanos timerSleepsUntil_ ABSL_GUARDED_BY(submitLock_) = 0;  // 0: it is awake
  os::Nanos startRetryAt_ ABSL_GUARDED_BY(submitLock_) = os::kForever;
  os::Nanos startRetryDelay_ ABSL_GUARDED_BY(submitLock_) = 0;
  os::Event timersChanged_;
};

}  // namespace libpool
