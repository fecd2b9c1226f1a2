// Workloads that report memory.
#pragma once

#include "workloads/tasks.h"
#include "workloads/throughput.h"

namespace bench {

template <class Pool>
void memory(const Params& params) {
  const int64_t tasks = params.tasks_or(1'000'000);
  Pool pool(params);
  warm_up(pool);
  Gate gate(pool, params.workers);
  const int64_t before = resident_bytes();
  submit_all<empty_task>(pool, tasks);
  report("bytes", per(resident_bytes() - before, tasks));
  gate.open_and_await(tasks);
  sleep_for(params.pause_ns_or(50 * kMillisecond));
  report("kept_mib", per(resident_bytes() - before, int64_t{1} << 20U));
}

// The second of two equal series of bursts is counted.
template <class Pool>
void allocations(const Params& params) {
  const int64_t rounds = quotient_or_one(params.tasks_or(50'000), params.burst);
  Pool pool(params);
  run_bursts(pool, rounds, params);
  const int64_t before = allocation_count();
  run_bursts(pool, rounds, params);
  report("allocations", per(allocation_count() - before, rounds * params.burst));
}

}  // namespace bench
