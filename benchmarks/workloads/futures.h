// Workloads that wait for their tasks, or cancel them, through the pool. They report ns per task.
#pragma once

#include <utility>
#include <vector>

#include "workloads/tasks.h"

namespace bench {

template <class Pool>
auto async_all(Pool& pool, int64_t count) {
  std::vector<decltype(pool.async(0))> pending;
  pending.reserve(count);
  for (int64_t index = 0; index < count; ++index) {
    pending.push_back(pool.async(index));
  }
  return pending;
}

// Keeps `queued` futures in flight: takes the result of the oldest, and submits one more in its place.
template <class Pool>
void futures(Pool& pool, const Params& params) {
  const int64_t window = params.queued;
  const int64_t tasks = std::max(window, params.tasks_or(200'000));
  const int64_t start = now();
  auto pending = async_all(pool, window);
  for (int64_t index = 0, oldest = 0; index < tasks; ++index) {
    require(std::move(pending[oldest]).get() == index + 1, "a future gave the wrong result");
    if (index + window < tasks) {
      pending[oldest] = pool.async(index + window);
    }
    oldest = oldest + 1 == window ? 0 : oldest + 1;
  }
  pending.clear();
  report("ns", per(now() - start, tasks));
  require_marks(tasks);
}

template <class Pool>
void group(Pool& pool, const Params& params) {
  const int64_t tasks = params.tasks_or(300'000);
  const int64_t start = now();
  pool.template run_group<empty_task>(tasks);
  report("ns", per(now() - start, tasks));
  require_marks(tasks);
}

// Cancels every queued task, in an order unrelated to the queue's.
template <class Pool>
void cancel(Pool& pool, const Params& params) {
  constexpr int64_t kPrimeStride = 2'147'483'647;
  const int64_t rounds = quotient_or_one(params.tasks_or(100'000), params.queued);
  int64_t elapsed = 0;
  for (int64_t round = 0; round < rounds; ++round) {
    Gate gate(pool, params.workers);
    auto pending = async_all(pool, params.queued);
    const int64_t start = now();
    for (int64_t index = 0; index < params.queued; ++index) {
      require(pending[index * kPrimeStride % params.queued].cancel(), "a queued task was not cancelled");
    }
    elapsed += now() - start;
    gate.open_and_await(0);
  }
  report("ns", per(elapsed, rounds * params.queued));
}

}  // namespace bench
