// A submit that could not simply queue its task. It takes turns: plan a step under the locks, carry it out without.
#pragma once

#include <optional>

#include "executor/executor.h"

namespace libpool {

enum class Executor::Step {
  kDone,  // `status` is the answer
  kPlanAgain,
  kStartWorker,
  kStartWorkerWithTask,
  kAwaitStart,  // of another thread's worker, which would be the only one
  kStartTimer,
  kAskPolicy,
  kCheckStack,
  kPauseForRoom,
  kWaitForRoom,
  kRunInline,
  kDiscard,  // end `victim`
};

struct Submission {
  Submission(const libpool_task_t& task, Task* record)
      : description(task),
        job{{task.run, task.call, task.arg, task.destroy_arg}, record},
        group(record != nullptr ? record->group() : nullptr),
        submitted(record != nullptr && record->is(Task::kTimed) ? os::now() : 0),
        whenFull(task.when_full) {}

  Executor::Step refuse(libpool_status_t reason) {
    status = reason;
    return Executor::Step::kDone;
  }

  [[nodiscard]] bool has(Task::Trait trait) const { return job.task != nullptr && job.task->is(trait); }
  [[nodiscard]] os::Nanos deadline() const {
    return description.timeout_ns > 0 ? os::later(submitted, description.timeout_ns) : os::kForever;
  }

  const libpool_task_t description;
  const Job job;  // once it is accepted and the submit lock is dropped, the record may be gone
  Group* const group;
  const os::Nanos submitted;  // read only for a timed task

  // LIBPOOL_OK exactly while the task is accepted; LIBPOOL_EMPTY until there is an answer. Guarded by the submit lock
  // while the submitter is in the line for room, where another thread may give the answer.
  libpool_status_t status = LIBPOOL_EMPTY;
  std::uint32_t whenFull;
  bool awaitable = false;  // the submitter might wait for the task, and so run it
  bool pinned = false;
  bool done = false;
  bool waitedForRoom = false;
  bool policyAsked = false;
  bool mayStartWorker = true;
  bool mayStartTimer = true;
  std::optional<bool> hasStack;  // for an inline run

  // For the step that was planned.
  Wakes wakes;
  Worker* worker = nullptr;
  Job victim;
  std::uint32_t ticket = 0;
  bool spins = false;

  // From the first wait for room on.
  os::Nanos blockDeadline = os::kForever;
  std::optional<BlockedSubmitter> blocked;
  std::optional<Link<os::Event>> cancelLink;
  std::optional<Group::Visit> groupVisit;
};

}  // namespace libpool
