// Workloads that report memory. All but `allocations` need passes=1: a later pass would reuse the first one's pages.
#pragma once

#include "workloads/tasks.h"
#include "workloads/throughput.h"
#include "workloads/timers.h"

namespace bench {

// Returns the resident bytes from just before the queue was filled.
template <class Pool>
int64_t fill_and_empty_queue(Pool& pool, const Params& params) {
  const int64_t tasks = params.tasks_or(1'000'000);
  Gate gate(pool, params.workers);
  const int64_t before = resident_bytes();
  submit_all<empty_task>(pool, tasks);
  report("bytes", per(resident_bytes() - before, tasks));
  gate.open_and_await(tasks);
  return before;
}

template <class Pool>
void queue_memory(Pool& pool, const Params& params) {
  fill_and_empty_queue(pool, params);
}

// What a pool with one pending timer still costs, once it has had a second to settle after a burst.
template <class Pool>
void idle(Pool& pool, const Params& params) {
  Timers<Pool> timers;
  add_distant_timers(pool, timers, 1);
  const int64_t bytes_before = fill_and_empty_queue(pool, params);
  sleep_for(kSecond + 50 * kMillisecond);
  report("kept_mib", per(resident_bytes() - bytes_before, int64_t{1} << 20U));
  const Activity before = other_threads_activity();
  sleep_for(150 * kMillisecond);
  const Activity after = other_threads_activity();
  report("cpu_us", per(after.cpu_time - before.cpu_time, kMicrosecond));
  report("wake_ups", static_cast<double>(after.wake_ups - before.wake_ups));
  cancel_all(timers);
}

template <class Pool>
void timer_memory(Pool& pool, const Params& params) {
  Timers<Pool> timers;
  const int64_t before = resident_bytes();
  add_distant_timers(pool, timers, params.queued);
  report("bytes", per(resident_bytes() - before, params.queued));
  cancel_all(timers);
}

template <class Pool>
void allocations(Pool& pool, const Params& params) {
  const int64_t rounds = quotient_or_one(params.tasks_or(50'000), params.burst);
  const int64_t before = allocation_count();
  bursts(pool, params);
  report("allocations", per(allocation_count() - before, rounds * params.burst));
}

}  // namespace bench
