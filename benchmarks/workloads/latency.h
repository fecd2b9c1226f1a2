// Workloads that report how long one operation takes, and what a pool with little to do costs.
#pragma once

#include <atomic>
#include <vector>

#include "workloads/tasks.h"

namespace bench {

// A pool that sleeps takes fifty times as long as one that spins, so the trips stop at a time limit too.
template <class Trip>
void time_round_trips(const Params& params, Trip trip) {
  constexpr int64_t kTripsPerClockRead = 16;
  const int64_t start = now();
  int64_t trips = 0;
  while (trips < params.tasks_or(100'000) && now() - start < 30 * kMillisecond) {
    for (int64_t index = 0; index < kTripsPerClockRead; ++index, ++trips) {
      trip();
    }
  }
  report("us", per(now() - start, trips * kMicrosecond));
  require_marks(trips);
}

inline void flagging_task(void* flag) {
  mark();
  static_cast<std::atomic<bool>*>(flag)->store(true, std::memory_order_release);
}

// The caller spins on a flag, so that only the pool's side is timed.
template <class Pool>
void round_trip(Pool& pool, const Params& params) {
  alignas(128) std::atomic<bool> done;
  time_round_trips(params, [&] {
    done.store(false, std::memory_order_relaxed);
    pool.template submit<flagging_task>(&done);
    while (!done.load(std::memory_order_acquire)) {
    }
  });
}

template <class Pool>
void round_trip_future(Pool& pool, const Params& params) {
  time_round_trips(params, [&] { require(pool.async(1).get() == 2, "a future gave the wrong result"); });
}

// Replaces the time at which the task should have started with how much later it did.
inline void lateness_task(void* sample) {
  auto* time = static_cast<int64_t*>(sample);
  *time = now() - *time;
  mark();
}

template <class Pool>
void trickle(Pool& pool, const Params& params) {
  std::vector<int64_t> delays(params.tasks_or(200));
  sleep_for(5 * kMillisecond);
  const int64_t cpu_before = process_cpu_time();
  for (int64_t& delay : delays) {
    delay = now();
    pool.template submit<lateness_task>(&delay);
    sleep_for(params.pause_ns_or(kMillisecond));
  }
  await_marks(std::ssize(delays));
  report("cpu_us", per(process_cpu_time() - cpu_before, std::ssize(delays) * kMicrosecond));
  report_percentiles(delays);
}

// A flood in which each submit is timed.
template <class Pool>
void submit_latency(Pool& pool, const Params& params) {
  const int64_t each = quotient_or_one(params.tasks_or(400'000), params.submitters);
  std::vector<int64_t> samples(each * params.submitters);
  run_together(params.submitters, [&](int64_t submitter) {
    int64_t before = now();
    for (int64_t& sample : std::span(samples).subspan(submitter * each, each)) {
      pool.template submit<empty_task>(nullptr);
      const int64_t after = now();
      sample = after - before;
      before = after;
    }
  });
  await_marks(std::ssize(samples));
  report_percentiles(samples);
}

}  // namespace bench
