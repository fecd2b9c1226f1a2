// One run of a task, from before_task to its counters. Inline, since it is the body of every worker's loop.
#pragma once

#include "executor/executor.h"
#include "task/callback.h"

namespace libpool {

inline bool isHidden(const Job& job) { return job.task != nullptr && job.task->is(Task::kHidden); }

inline os::Counter Tally::*counterFor(libpool_status_t outcome) {
  if (ABSL_PREDICT_TRUE(outcome == LIBPOOL_OK)) return &Tally::succeeded;
  if (outcome == LIBPOOL_CANCELLED || outcome == LIBPOOL_EXPIRED) return &Tally::cancelled;
  return outcome == LIBPOOL_DISCARDED ? &Tally::discarded : &Tally::failed;
}

inline void Executor::invoke(Frame& frame, const Job& job, Ending& ending) {
  const auto call = [&] {
    bool cutShort = false;
    if (fixed_.before_task != nullptr && !isHidden(job)) fixed_.before_task(fixed_.context, job.work.argument);
    if (job.work.run != nullptr) {
      job.work.run(job.work.argument);
      // Only now is it certain whether its wake-up call was made.
      if (ABSL_PREDICT_FALSE(frame.listening)) stopListening(frame);
      cutShort = frame.told;
    } else {
      void* unwanted = nullptr;
      ending.error = job.work.call(job.work.argument, job.task != nullptr ? job.task->resultSlot() : &unwanted);
    }
    if (ABSL_PREDICT_TRUE(ending.error == 0 && !cutShort)) {
      ending.outcome = LIBPOOL_OK;
    } else if (!isInterrupted(frame)) {
      ending.outcome = LIBPOOL_FAILED;
    } else {
      ending.outcome = job.task != nullptr ? job.task->stoppedOutcome() : LIBPOOL_CANCELLED;
    }
  };
  shield(call, [&](const char* what) { ending.message = os::copyText(what); });
}

inline void Executor::afterRun(Runner& runner, const Job& job, Ending& ending) {
  Frame& frame = runner.frame;
  const absl::Cleanup endRun = [&] {
    if (ABSL_PREDICT_FALSE(frame.listening)) stopListening(frame);
    frame.running = false;
    frame.told = false;
  };
  if (ABSL_PREDICT_TRUE(fixed_.after_task == nullptr) || isHidden(job)) return;
  // The hook may free what the task's wake-up call uses.
  if (frame.listening) stopListening(frame);
  callIfSet(fixed_.after_task, fixed_.context, job.work.argument, ending.outcome, ending.error,
            ending.message ? ending.message.get() : "");
}

// Ends a task that this thread owns, whether it ran or not.
inline void Executor::finish(Runner& runner, const Job& job, Ending& ending) {
  andThen([&] { callIfSet(job.work.destroyArgument, job.work.argument); },
          [&] {
            os::checkers::release(endToken());
            if (!isHidden(job)) {
              if (ending.ran) runner.count(&Tally::running, -1, sharedTally_);
              runner.count(counterFor(ending.outcome), 1, sharedTally_);
            }
            if (job.task != nullptr) {
              report(runner, *job.task, std::move(ending));
            } else if (ABSL_PREDICT_FALSE(ending.outcome == LIBPOOL_ABORTED)) {
              complainOfAbort(ending.message.get());
            }
          });
}

// The caller has called beginOutside.
template <typename Body>
void Executor::outside(Frame::Role role, const Body& body) {
  andThen(
      [&] {
        Runner runner(*this, role, nullptr);
        runner.busy = true;
        const absl::Cleanup end = [&] { markFree(runner); };
        body(runner);
      },
      [&] { unpin(); });
}

// The caller has counted the job as running.
inline void Executor::runJob(Runner& runner, const Job& job) {
  os::checkers::acquire(startToken(job));
  Ending ending;
  runner.frame.task = job.task;

  const bool periodic = job.task != nullptr && job.task->is(Task::kPeriodic);
  const bool expires = job.task != nullptr && job.task->is(Task::kExpires);
  const os::Nanos started = periodic || expires ? os::now() : 0;
  // The timer thread may be late, and cannot take back a task that was handed to a thread.
  if (expires && started >= job.task->expiry().deadline) {
    ending.outcome = LIBPOOL_EXPIRED;
    return finish(runner, job, ending);
  }
  runner.frame.running = true;
  andThen([&] { andThen([&] { invoke(runner.frame, job, ending); }, [&] { afterRun(runner, job, ending); }); },
          [&] { periodic ? endPeriod(runner, *job.task, std::move(ending), started) : finish(runner, job, ending); });
}

}  // namespace libpool
