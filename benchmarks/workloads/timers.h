// Workloads of delayed tasks.
#pragma once

#include <vector>

#include "workloads/latency.h"
#include "workloads/tasks.h"
#include "workloads/throughput.h"

namespace bench {

template <class Pool>
using Timers = std::vector<decltype(std::declval<Pool&>().timer(0))>;

// They fall due in one to two minutes, so none of them runs.
template <class Pool>
void add_distant_timers(Pool& pool, Timers<Pool>& timers, int64_t count) {
  timers.reserve(count);
  for (int64_t index = 0; index < count; ++index) {
    timers.push_back(pool.timer(60 * kSecond + scatter(index, 60'000'000) * kMicrosecond));
  }
}

template <class Timer>
void cancel_all(std::vector<Timer>& timers) {
  for (Timer& timer : timers) {
    require(timer.cancel(), "a pending timer was not cancelled");
  }
  timers.clear();
}

// Asio finishes a cancel on a worker, so the clock runs until a task submitted after all the cancels has run.
template <class Pool>
void await_cancels(Pool& pool) {
  Countdown done(1);
  pool.template submit<arriving_task>(&done);
  done.wait();
  require_marks(1);
}

template <class Pool>
void timers_cancel(Pool& pool, const Params& params) {
  const int64_t rounds = quotient_or_one(params.tasks_or(100'000), params.queued);
  Timers<Pool> timers;
  const int64_t start = now();
  for (int64_t round = 0; round < rounds; ++round) {
    add_distant_timers(pool, timers, params.queued);
    cancel_all(timers);
  }
  await_cancels(pool);
  report("ns", per(now() - start, rounds * params.queued));
}

// The idle time-outs of a server's connections: each message moves one of them to two minutes from now.
template <class Pool>
void timers_push_back(Pool& pool, const Params& params) {
  const int64_t pushes = params.tasks_or(100'000);
  Timers<Pool> timers;
  add_distant_timers(pool, timers, params.queued);
  const int64_t start = now();
  for (int64_t index = 0; index < pushes; ++index) {
    pool.push_back(timers[scatter(index, params.queued)], 120 * kSecond);
  }
  await_cancels(pool);
  report("ns", per(now() - start, pushes));
  cancel_all(timers);
}

// All the timers fall due within one millisecond. The clock runs from then until the last has run.
template <class Pool>
void timers_fire(Pool& pool, const Params& params) {
  const int64_t count = params.tasks_or(100'000);
  const int64_t due = now() + params.pause_ns_or(100 * kMillisecond);
  for (int64_t index = 0; index < count; ++index) {
    pool.template schedule<empty_task>(nullptr, due + scatter(index, kMillisecond) - now());
  }
  await_marks(count);
  report("ns", per(now() - due, count));
}

template <class Pool>
void timers_late(Pool& pool, const Params& params) {
  const int64_t interval = params.pause_ns_or(500 * kMicrosecond);
  std::vector<int64_t> lateness(params.tasks_or(400));
  int64_t due = now() + 5 * kMillisecond;
  for (int64_t& sample : lateness) {
    due += interval;
    sample = due;
    pool.template schedule<lateness_task>(&sample, due - now());
  }
  sleep_for(due - now());  // Polling for marks would keep a CPU awake, and flatter the figure.
  await_marks(std::ssize(lateness));
  report_percentiles(lateness);
}

}  // namespace bench
