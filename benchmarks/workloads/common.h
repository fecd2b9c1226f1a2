// The workloads that need nothing of a pool but submit.
#pragma once

#include <vector>

#include "workloads/latency.h"
#include "workloads/memory.h"
#include "workloads/throughput.h"

namespace bench {

template <class Pool>
std::vector<Workload> common_workloads_and(std::initializer_list<Workload> own) {
  std::vector<Workload> all{
      {"flood", flood<Pool>},
      {"work", flood<Pool, microsecond_task>},
      {"uneven", flood<Pool, uneven_task>},
      {"sleeping", flood<Pool, sleeping_task>},
      {"bursts", bursts<Pool>},
      {"tree", tree<Pool>},
      {"round-trip", round_trip<Pool>},
      {"trickle", trickle<Pool>},
      {"idle", idle<Pool>},
      {"submit-latency", submit_latency<Pool>},
      {"allocations", allocations<Pool>},
  };
  for (const Workload& workload : own) {
    all.push_back(workload);
  }
  return all;
}

}  // namespace bench
