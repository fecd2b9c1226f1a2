// Reporting a task's end, and running or ending tasks on threads other than a worker's own loop.
#include "executor/running.h"

#include "os/descriptors.h"

namespace libpool {

void Executor::complainOfAbort(const char* message) const {
  if (fixed_.after_task != nullptr) return;
  const bool explained = message != nullptr && *message != '\0';
  os::printErrorLine({"libpool: a task of \"", std::string_view(fixed_.name, strnlen(fixed_.name, 64)),
                      "\" was aborted: ", explained ? message : "it threw or ended its thread"});
}

void Executor::markFree(Runner& runner) {
  if (std::exchange(runner.busy, false)) (runner.worker != nullptr ? finishedEarly_ : outsideEnded_).addShared(1);
}

void Executor::report(Runner& runner, Task& task, Ending ending) {
  if (ending.ran && (task.is(Task::kExpires) || task.is(Task::kPeriodic))) {
    const os::Locked locked(submitLock_);
    forgetTimers(task);
  }
  const libpool_status_t outcome = ending.outcome;
  Group* group = task.group();
  const Task::Seal seal = task.seal(outcome, ending.error, std::move(ending.message));
  if (outcome == LIBPOOL_ABORTED && seal.abandoned && seal.done.call == nullptr && group == nullptr) {
    complainOfAbort(task.message());
  }

  const auto announce = [&] {
    runner.frame.task = nullptr;
    bool uncollected = false;
    {
      os::Wake wake;
      // The worker is free first: a waiter may submit to a hand-off queue the moment it hears.
      const auto publish = [&] {
        if (seal.done.call == nullptr) markFree(runner);
        wake = task.publish();
      };
      if (group != nullptr) {
        uncollected = group->leave(task, publish);
      } else {
        publish();
      }
    }
    if (seal.abandoned) task.free();
    andThen([&] { callIfSet(seal.done.call, seal.done.context, outcome); },
            [&] {
              const absl::Cleanup tellCheckers = [&] { os::checkers::release(endToken()); };
              if (uncollected) task.release();
            });
  };
  andThen(
      [&] {
        if (seal.abandoned) task.destroyResult();
      },
      announce);
}

// Counts work that the caller goes on to do through `outside`, once it has unlocked.
void Executor::beginOutside() {
  ++pins_;
  ++outsideBegun_;
}

void Executor::runInline(const Job& job) {
  outside(runnerRole(), [&](Runner& runner) {
    runner.count(&Tally::running, 1, sharedTally_);
    // While a run is deep, submits take the slow path, which checks the stack.
    const bool deep = runner.frame.isDeep();
    if (deep) {
      const os::Locked locked(submitLock_);
      ++deepRuns_;
      queueAtOnceBelow_ = 0;
    }
    const absl::Cleanup surface = [&] {
      if (!deep) return;
      const os::Locked locked(submitLock_);
      --deepRuns_;
    };
    runJob(runner, job);
  });
}

void Executor::endUnrun(const Job& job, libpool_status_t outcome, Reclaim reclaim) {
  outside(Frame::Role::kCallback, [&](Runner& runner) {
    runner.frame.task = job.task;
    os::checkers::acquire(startToken(job));
    Ending ending{.outcome = outcome, .ran = false};
    if (reclaim.call == nullptr || isHidden(job)) return finish(runner, job, ending);
    const libpool_task_t description{.size = sizeof(libpool_task_t),
                                     .run = job.work.run,
                                     .call = job.work.call,
                                     .arg = job.work.argument,
                                     .destroy_arg = job.work.destroyArgument,
                                     .destroy_result = job.task != nullptr ? job.task->resultDestroyer() : nullptr};
    andThen([&] { callIfSet(reclaim.call, reclaim.context, &description); },
            [&] { finish(runner, {.task = job.task}, ending); });
  });
}

}  // namespace libpool
