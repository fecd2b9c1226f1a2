// The record of a task that needs more than a queue slot. It is also the task's future.
//
// Phases, all in one word:
//
//   Delayed --due--> Queued --taken--> Running --+--> Sealed --> Ended
//     ^  |             |                  |      |
//     |  +-------------+--> Claimed ------|------+
//     +--------------- next period -------+
//
// - Whoever moves a task out of Queued, or from Delayed to Claimed, owns it: that thread alone runs or ends it. The
//   pool counts the task until its owner has told it, so the owner may use the pool, which nobody else may assume.
// - Sealed is the instant in which the ender frees its worker. It fixes whether there is an on_done and whether any
//   reference is left; who comes too late for either waits for Ended, which follows without any user's code that they
//   could be part of.
// - The memory is freed by the ender if the last reference went before Sealed, and else by the last release.
// - The outcome's fields are written by the owner, and read by others only after Ended.
#pragma once

#include <array>
#include <cstdint>

#include "libpool.h"
#include "os/event.h"
#include "os/memory.h"
#include "os/process.h"
#include "task/list.h"

namespace libpool {

class Executor;
class Group;
class Task;
struct Frame;
struct Slot;

// All there is to a plain task. Exactly one of run and call is set.
struct Work {
  libpool_run_fn run = nullptr;
  libpool_call_fn call = nullptr;
  void* argument = nullptr;
  libpool_destroy_fn destroyArgument = nullptr;
};

// A task on its way through a pool.
struct Job {
  Work work;
  Task* task = nullptr;  // null for a plain one
};

// The optional parts of a record, which lie behind it in the same block.

struct Membership {  // guarded by the group's lock
  Link<Task> link;
  Group* const group;
};

struct Ranking {  // guarded by the pool's take lock
  Link<Task> ring;
  Task* lower = nullptr;
  Task* higher = nullptr;
};

struct Timing {  // guarded by the pool's submit lock
  static constexpr std::uint32_t kNowhere = UINT32_MAX;
  std::uint64_t order = 0;
  std::uint32_t delayPosition = kNowhere;
  std::uint32_t deadlinePosition = kNowhere;
};

struct Series {  // guarded by the pool's submit lock
  Link<Task> link;
  const os::Nanos period;
  const std::uint32_t repeat;
  os::Nanos due = 0;
};

class Task {
 public:
  enum Trait : std::uint16_t {
    kGrouped = 1 << 0,   // has a Membership
    kRanked = 1 << 1,    // has a Ranking
    kTimed = 1 << 2,     // has a Timing
    kPeriodic = 1 << 3,  // has a Series
    kNeverInline = 1 << 4,
    kExempt = 1 << 5,   // never counts against the capacity, and is never discarded
    kHidden = 1 << 6,   // the library's own: no hooks, no counters
    kSpins = 1 << 7,    // a waiter may spin
    kExpires = 1 << 8,  // has a timeout
  };

  enum class Phase : std::uint32_t { kDelayed, kQueued, kRunning, kClaimed };

  enum class Reason { kCancel, kInterrupt, kExpire };

  // What a request to stop leaves its maker to do.
  struct Duty {
    Task* claimed = nullptr;  // take it out of its pool and end it
    Phase from = Phase::kQueued;
    Frame* listener = nullptr;  // deliver the interrupt

    explicit operator bool() const { return claimed != nullptr || listener != nullptr; }
  };

  struct Done {
    void (*call)(void* context, libpool_status_t outcome) = nullptr;
    void* context = nullptr;
  };

  // What was fixed at Sealed.
  struct Seal {
    Done done;
    bool abandoned = false;
  };

  // Null on exhaustion. `traits` are those that follow from the pool; the description gives the rest.
  static Task* create(Executor& pool, os::ProcessStamp stamp, const libpool_task_t& description, unsigned traits,
                      std::uint32_t references);
  void free();

  [[nodiscard]] bool is(Trait trait) const { return (traits_ & trait) != 0; }
  [[nodiscard]] Executor* pool() const { return pool_; }
  [[nodiscard]] bool inherited() const { return stamp_.inherited(); }
  [[nodiscard]] Job job() { return {work_, this}; }
  [[nodiscard]] std::int32_t priority() const { return priority_; }
  [[nodiscard]] libpool_destroy_fn resultDestroyer() const { return destroyResult_; }
  [[nodiscard]] Group* group() { return is(kGrouped) ? membership().group : nullptr; }

  Membership& membership() { return part<Membership>(kGrouped); }
  Ranking& ranking() { return part<Ranking>(kRanked); }
  Timing& timing() { return part<Timing>(kTimed); }
  Series& series() { return part<Series>(kPeriodic); }

  // ---- Moving between phases ----

  // Only while no other thread can reach the task.
  void begin(Phase phase);

  // False if it is no longer in `from`.
  [[nodiscard]] bool move(Phase from, Phase to) {
    std::uint32_t old = state_.load(std::memory_order_relaxed);
    do {
      if (phaseOf(old) != from) return false;
      // Acquire and release: the record passes from one owner to the next.
    } while (
        !state_.compare_exchange_weak(old, withPhase(old, to), std::memory_order_acq_rel, std::memory_order_relaxed));
    return true;
  }

  // Delayed to Queued; wakes the waiters who would run it.
  [[nodiscard]] bool fallDue();

  // Running to Delayed; false if it was asked to stop.
  [[nodiscard]] bool awaitNextPeriod();

  // Claims a waiting task; marks a running one.
  [[nodiscard]] Duty requestStop(Reason reason);

  // ---- For the thread that runs it ----

  [[nodiscard]] bool interrupted() const { return (state_.load(std::memory_order_acquire) & kInterrupted) != 0; }

  // CANCELLED, or EXPIRED if the deadline was the first to interrupt.
  [[nodiscard]] libpool_status_t stoppedOutcome() const;

  // False if the interrupt came first, so that no delivery will.
  [[nodiscard]] bool listen(Frame& frame);
  // After a listen that returned true: whether a delivery is owed.
  [[nodiscard]] bool stopListening();

  // ---- Ending, by the owner ----

  void** resultSlot() { return &result_; }
  void destroyResult();
  void setOutcome(libpool_status_t outcome, int error, os::Text message);
  [[nodiscard]] Seal seal();
  // Unless it was abandoned, the record may be gone when this returns.
  os::Wake publish();

  // ---- As a future ----

  [[nodiscard]] bool waiting() const { return phaseOf(state_.load(std::memory_order_relaxed)) <= Phase::kQueued; }

  // Counts Sealed as ended, by waiting that instant out: wait_idle may already have reported the task.
  [[nodiscard]] bool ended() {
    const std::uint32_t state = state_.load(std::memory_order_acquire);
    return (state & kEnded) != 0 || ((state & kSealed) != 0 && await(os::kForever));
  }

  // True once it has ended. False at the deadline or, for a waiter who would run it, once it is queued.
  bool await(os::Nanos deadline, bool untilQueued = false);

  [[nodiscard]] libpool_status_t outcome() const { return outcome_; }
  [[nodiscard]] void* result() const { return result_; }
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] const char* message() const { return message_ ? message_.get() : ""; }

  libpool_status_t onDone(Done done);
  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release();

  Slot* slot = nullptr;  // its place in the FIFO; written under the lock of the end that it passes

 private:
  static constexpr std::uint32_t kPhaseMask = 3;
  static constexpr std::uint32_t kSealed = 1 << 2;
  static constexpr std::uint32_t kEnded = 1 << 3;
  static constexpr std::uint32_t kSleepers = 1 << 4;
  static constexpr std::uint32_t kHelperSleeps = 1 << 5;  // one of the sleepers would run it
  static constexpr std::uint32_t kDoneTaken = 1 << 6;     // on_done was called
  static constexpr std::uint32_t kHasDone = 1 << 7;       // and done_ is written
  static constexpr std::uint32_t kAbandoned = 1 << 8;     // no reference is left
  static constexpr std::uint32_t kListening = 1 << 9;     // listener_ is written
  static constexpr std::uint32_t kStopAsked = 1 << 10;
  static constexpr std::uint32_t kInterrupted = 1 << 11;
  static constexpr std::uint32_t kExpired = 1 << 12;

  static Phase phaseOf(std::uint32_t state) { return static_cast<Phase>(state & kPhaseMask); }
  static std::uint32_t withPhase(std::uint32_t state, Phase phase) {
    return (state & ~kPhaseMask) | static_cast<std::uint32_t>(phase);
  }

  // The size of a record with these parts.
  static constexpr std::size_t sizeWith(unsigned traits) {
    constexpr auto sizeIf = [](unsigned present, std::size_t size) { return present != 0 ? (size + 7) / 8 * 8 : 0; };
    return sizeIf(1, sizeof(Task)) + sizeIf(traits & kGrouped, sizeof(Membership)) +
           sizeIf(traits & kRanked, sizeof(Ranking)) + sizeIf(traits & kTimed, sizeof(Timing)) +
           sizeIf(traits & kPeriodic, sizeof(Series));
  }

  void* placeOf(Trait trait) { return reinterpret_cast<char*>(this) + sizeWith(traits_ & (trait - 1U)); }

  template <typename Part>
  Part& part(Trait trait) {
    return *std::launder(static_cast<Part*>(placeOf(trait)));
  }

  Task(Executor& pool, os::ProcessStamp stamp, const libpool_task_t& description, unsigned traits,
       std::uint32_t references);
  ~Task() = default;

  // Sets `bit` unless the task is sealed, in which case it waits for Ended and returns false.
  bool setBeforeSeal(std::uint32_t bit);

  os::FutexWord state_{0};
  os::Atomic<std::uint32_t> references_;
  const Work work_;
  const std::uint16_t traits_;
  std::uint8_t outcome_ = LIBPOOL_OK;
  int error_ = 0;
  void* result_ = nullptr;
  const os::ProcessStamp stamp_;
  const std::int32_t priority_;
  Executor* const pool_;
  const libpool_destroy_fn destroyResult_;
  os::Text message_;
  Done done_;                  // written by the one caller who sets kDoneTaken
  Frame* listener_ = nullptr;  // written by the runner while kListening is clear
};

}  // namespace libpool
