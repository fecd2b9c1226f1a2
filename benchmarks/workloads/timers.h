// Workloads of delayed tasks.
#pragma once

#include <vector>

#include "workloads/latency.h"
#include "workloads/tasks.h"

namespace bench {

template <class Pool>
void warm_up_timers(Pool& pool) {
  warm_up(pool);
  pool.template schedule<empty_task>(nullptr, kMillisecond);
  await_marks(1);
}

template <class Pool>
auto distant_timer(Pool& pool, int64_t index) {
  return pool.template timer<empty_task>(nullptr, 60 * kSecond + scatter(index, 60'000'000) * kMicrosecond);
}

template <class Pool>
void timers_cancel(const Params& params) {
  const int64_t count = params.tasks_or(100'000);
  Pool pool(params);
  warm_up_timers(pool);
  std::vector<decltype(distant_timer(pool, 0))> timers;
  timers.reserve(count);
  const int64_t bytes_before = resident_bytes();
  const int64_t start = now();
  for (int64_t index = 0; index < count; ++index) {
    timers.push_back(distant_timer(pool, index));
  }
  const int64_t bytes = resident_bytes() - bytes_before;
  for (auto& timer : timers) {
    require(timer.cancel(), "a pending timer was not cancelled");
  }
  timers.clear();
  // Asio finishes a cancel on a worker, so the clock runs until a task submitted after them all has.
  pool.template submit<empty_task>(nullptr);
  await_marks(1);
  report("ns", per(now() - start, count));
  report("bytes", per(bytes, count));
}

// All the timers fall due within one millisecond. The clock runs from then until the last has run.
template <class Pool>
void timers_fire(const Params& params) {
  const int64_t count = params.tasks_or(100'000);
  Pool pool(params);
  warm_up_timers(pool);
  const int64_t due = now() + params.pause_ns_or(100 * kMillisecond);
  for (int64_t index = 0; index < count; ++index) {
    pool.template schedule<empty_task>(nullptr, due + scatter(index, kMillisecond) - now());
  }
  await_marks(count);
  report("ns", per(now() - due, count));
}

template <class Pool>
void timers_late(const Params& params) {
  const int64_t interval = params.pause_ns_or(500 * kMicrosecond);
  std::vector<int64_t> lateness(params.tasks_or(400));
  Pool pool(params);
  warm_up_timers(pool);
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

template <class Pool>
void timers_idle(const Params& params) {
  Pool pool(params);
  warm_up_timers(pool);
  auto timer = distant_timer(pool, 0);
  watch_idle_threads(params);
  require(timer.cancel(), "a pending timer was not cancelled");
}

}  // namespace bench
