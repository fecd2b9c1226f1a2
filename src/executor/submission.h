// A submit that could not simply queue its task. It takes turns: plan a step under the locks, carry it out without.
#pragma once

#include <optional>

#include "executor/executor.h"

namespace libpool {

enum class Executor::Step {
  kDone,  // `status` is the answer
  kStartWorker,
  kStartTimer,
  kAskPolicy,
  kWaitForRoom,
  kRunInline,
  kDiscard,  // end `victim`
};

struct Executor::Submission {
  Submission(const libpool_task_t& task, Task* record)
      : description(task),
        job{{task.run, task.call, task.arg, task.destroy_arg}, record},
        group(record != nullptr ? record->group() : nullptr),
        submitted(record != nullptr && record->is(Task::kTimed) ? os::now() : 0),
        whenFull(task.when_full) {}

  Step refuse(libpool_status_t reason) {
    status = reason;
    return Step::kDone;
  }

  [[nodiscard]] bool has(Task::Trait trait) const { return job.task != nullptr && job.task->is(trait); }

  const libpool_task_t description;
  const Job job;  // once it is accepted and the submit lock is dropped, the record may be gone
  Group* const group;
  const os::Nanos submitted;  // read only for a timed task

  // LIBPOOL_OK exactly while the task is accepted; LIBPOOL_EMPTY until there is an answer.
  libpool_status_t status = LIBPOOL_EMPTY;
  std::uint32_t whenFull;
  bool pinned = false;
  bool policyAsked = false;
  bool mayStartWorker = true;
  bool mayStartTimer = true;

  // For the step that was planned.
  os::Wake wake;
  Worker* worker = nullptr;
  Job victim;
  std::uint32_t roomTicket = 0;

  // From the first wait for room on.
  std::optional<os::Nanos> blockDeadline;
  std::optional<Link<os::Event>> blocked;
  std::optional<Group::Visit> groupVisit;
};

}  // namespace libpool
