// Those who wait for room in a full pool, in the order in which they came. Guarded by the pool's submit lock.
//
// There are two kinds. A blocked submitter sleeps with a task that is not yet accepted. A deferred task is accepted,
// and has no thread behind it. Each kind has its own list, and their tickets say who is first.
#pragma once

#include "task/list.h"
#include "task/task_record.h"

namespace libpool {

struct Submission;

struct BlockedSubmitter {
  explicit BlockedSubmitter(Submission& owner) : submission(owner) {}

  Submission& submission;
  os::Event changed;  // it has an answer, or should plan again
  Link<BlockedSubmitter> link{this};
  std::uint64_t ticket = 0;
  bool mayStartWorker = false;  // so it should plan again if the pool falls below max_threads
  bool passesOn = false;        // those behind it should plan again too
};

// On the heap; whoever takes it out of the line frees it.
struct DeferredTask {
  explicit DeferredTask(const Task& waiting) : task(waiting) {}

  const Task task;
  Link<DeferredTask> link{this};
  std::uint64_t ticket = 0;
};

class RoomLine {
 public:
  // Under the take lock: whether the next worker to look for a task must serve the line.
  [[nodiscard]] bool needsServing() const { return needsServing_; }
  void setNeedsServing(bool needed) { needsServing_ = needed; }

  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::uint64_t size() const { return blockedCount_ + deferredCount_; }
  [[nodiscard]] std::uint64_t deferredCount() const { return deferredCount_; }

  // The oldest of each kind, or null.
  [[nodiscard]] BlockedSubmitter* firstBlocked() const { return blocked_.front(); }
  [[nodiscard]] DeferredTask* firstDeferred() const { return deferred_.front(); }
  [[nodiscard]] bool deferredIsFirst() const {
    return !deferred_.empty() && (blocked_.empty() || firstDeferred()->ticket < firstBlocked()->ticket);
  }

  // Wakes the first blocked submitter, and each calls passOn to wake the next.
  void askAllToPlanAgain() { askFrom(firstBlocked()); }
  static void passOn(BlockedSubmitter& submitter) {
    if (std::exchange(submitter.passesOn, false)) askFrom(submitter.link.next().owner());
  }

  void add(BlockedSubmitter& submitter) {
    submitter.ticket = ++tickets_;
    blocked_.pushBack(submitter.link);
    ++blockedCount_;
  }

  // Harmless if it is not in the line.
  void remove(BlockedSubmitter& submitter) {
    if (!submitter.link.linked()) return;
    passOn(submitter);
    --blockedCount_;
    submitter.link.unlink();
  }

  void add(DeferredTask& deferred) {
    deferred.ticket = ++tickets_;
    deferred_.pushBack(deferred.link);
    ++deferredCount_;
    if (deferred.task.record != nullptr) deferred.task.record->setDeferral(&deferred);
  }

  Task take(DeferredTask& deferred) {
    const Task task = deferred.task;
    if (task.record != nullptr) task.record->setDeferral(nullptr);
    deferred.link.unlink();
    --deferredCount_;
    os::destroy(&deferred);
    return task;
  }

  // Takes the oldest deferred task that nobody else has claimed, and claims it.
  bool evict(Task& task) {
    while (!deferred_.empty()) {
      task = take(*firstDeferred());
      if (task.record == nullptr || task.record->move(TaskRecord::Phase::kQueued, TaskRecord::Phase::kClaimed))
        return true;
    }
    return false;
  }

 private:
  static void askFrom(BlockedSubmitter* submitter) {
    if (submitter == nullptr) return;
    submitter->passesOn = true;
    submitter->changed.notifyAll();
  }

  List<BlockedSubmitter> blocked_;
  List<DeferredTask> deferred_;
  std::uint64_t blockedCount_ = 0;
  std::uint64_t deferredCount_ = 0;
  std::uint64_t tickets_ = 0;
  os::Padding awayFromSubmitters_;
  bool needsServing_ = false;  // guarded by the take lock
};

}  // namespace libpool
