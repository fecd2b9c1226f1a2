// Workloads that report ns per task.
#pragma once

#include <atomic>
#include <bit>
#include <thread>
#include <vector>

#include "workloads/tasks.h"

namespace bench {

template <Task task, class Pool>
void submit_all(Pool& pool, int64_t count) {
  if constexpr (requires { pool.template submit_all<task>(count); }) {
    pool.template submit_all<task>(count);
  } else {
    for (int64_t index = 0; index < count; ++index) {
      pool.template submit<task>(as_arg(index));
    }
  }
}

inline int64_t usual_flood_size(Task task) {
  if (task == sleeping_task) {
    return 5000;
  }
  return task == empty_task ? 1'000'000 : 100'000;
}

// A pool's hooks and completion callbacks leave marks too, hence marks_per_task.
template <class Pool, Task task = empty_task, int marks_per_task = 1>
void flood(const Params& params) {
  const int64_t each = quotient_or_one(params.tasks_or(usual_flood_size(task)), params.submitters);
  const int64_t tasks = each * params.submitters;
  Pool pool(params);
  warm_up<Pool, marks_per_task>(pool);
  const int64_t start = run_together(params.submitters, [&](int64_t) { submit_all<task>(pool, each); });
  const int64_t submitted = now();
  await_marks(tasks * marks_per_task);
  report("ns", per(now() - start, tasks));
  report("submit_ns", per(submitted - start, tasks));
}

// A pool that another thread grows by one worker and shrinks again, a step each millisecond.
template <class Pool>
class Resizing : public Pool {
 public:
  explicit Resizing(const Params& params)
      : Pool(params), resizer_([this, workers = params.workers](const std::stop_token& stop) {
          for (int64_t step = 1; !stop.stop_requested(); ++step) {
            this->resize(workers + step % 2);
            sleep_for(kMillisecond);
          }
        }) {}

 private:
  std::jthread resizer_;
};

inline void arriving_task(void* countdown) {
  mark();
  static_cast<Countdown*>(countdown)->arrive();
}

// Returns the time that the bursts took, without the pauses between them.
template <class Pool>
int64_t run_bursts(Pool& pool, int64_t rounds, const Params& params) {
  int64_t elapsed = 0;
  for (int64_t round = 0; round < rounds; ++round) {
    Countdown done(params.burst);
    const int64_t start = now();
    for (int64_t index = 0; index < params.burst; ++index) {
      pool.template submit<arriving_task>(&done);
    }
    done.wait();
    elapsed += now() - start;
    sleep_for(params.pause_ns_or(0));
  }
  require_marks(rounds * params.burst);
  return elapsed;
}

template <class Pool>
void bursts(const Params& params) {
  const int64_t rounds = quotient_or_one(params.tasks_or(50'000), params.burst);
  Pool pool(params);
  run_bursts(pool, quotient_or_one(rounds, 4), params);
  report("ns", per(run_bursts(pool, rounds, params), rounds * params.burst));
}

template <class Pool>
using FutureOf = decltype(std::declval<Pool&>().template async<empty_task>(nullptr));

template <class Pool>
std::vector<FutureOf<Pool>> async_all(Pool& pool, int64_t count) {
  std::vector<FutureOf<Pool>> pending;
  pending.reserve(count);
  for (int64_t index = 0; index < count; ++index) {
    pending.push_back(pool.template async<empty_task>(as_arg(index)));
  }
  return pending;
}

// For workloads that wait through the pool: every task must have run when run_all(pool, tasks) returns.
template <class Pool, class RunAll>
void time_awaited(const Params& params, RunAll run_all) {
  const int64_t tasks = params.tasks_or(300'000);
  Pool pool(params);
  warm_up(pool);
  const int64_t start = now();
  run_all(pool, tasks);
  report("ns", per(now() - start, tasks));
  require_marks(tasks);
}

template <class Pool>
void futures(const Params& params) {
  time_awaited<Pool>(params, [](Pool& pool, int64_t tasks) {
    for (auto& future : async_all(pool, tasks)) {
      std::move(future).get();
    }
  });
}

template <class Pool>
void group(const Params& params) {
  time_awaited<Pool>(params, [](Pool& pool, int64_t tasks) { pool.template run_group<empty_task>(tasks); });
}

// The tasks of a full binary tree. Their argument is the depth below them.
template <class Pool>
struct Tree {
  static inline Pool* pool = nullptr;

  static void spawning(void* depth) {
    for (int child = 0; child < 2 && as_number(depth) > 0; ++child) {
      if constexpr (requires { pool->template spawn<empty_task>(depth); }) {
        pool->template spawn<spawning>(as_arg(as_number(depth) - 1));
      } else {
        pool->template submit<spawning>(as_arg(as_number(depth) - 1));
      }
    }
    mark();
  }

  static void joining(void* depth) {
    if (as_number(depth) > 0) {
      pool->template join<joining>(as_arg(as_number(depth) - 1));
    }
    mark();
  }

  template <Task root>
  static void run(const Params& params) {
    const int64_t depth = std::bit_width(static_cast<uint64_t>(params.tasks_or(1'000'000))) - 1;
    const int64_t tasks = (int64_t{2} << depth) - 1;
    Pool own_pool(params);
    pool = &own_pool;
    warm_up(own_pool);
    const int64_t start = now();
    own_pool.template submit<root>(as_arg(depth));
    await_marks(tasks);
    report("ns", per(now() - start, tasks));
    pool = nullptr;
  }
};

template <class Pool>
void tree(const Params& params) {
  Tree<Pool>::template run<Tree<Pool>::spawning>(params);
}

template <class Pool>
void fork_join(const Params& params) {
  Tree<Pool>::template run<Tree<Pool>::joining>(params);
}

// A small backlog drains faster than marks are polled, so its last task reads the clock.
struct Drain {
  static inline std::atomic<int64_t> remaining;
  static inline int64_t end;

  static void task(void* /*arg*/) {
    if (remaining.fetch_sub(1) == 1) {
      end = now();
    }
    mark();
  }
};

// Fills the queue behind busy workers, then lets them empty it.
template <class Pool>
void backlog(const Params& params) {
  const int64_t rounds = quotient_or_one(params.tasks_or(100'000), params.queued);
  Pool pool(params);
  int64_t elapsed = 0;
  for (int64_t round = 0; round < rounds; ++round) {
    Gate gate(pool, params.workers);
    Drain::remaining = params.queued;
    const int64_t start = now();
    submit_all<Drain::task>(pool, params.queued);
    gate.open_and_await(params.queued);
    elapsed += Drain::end - start;
  }
  report("ns", per(elapsed, rounds * params.queued));
}

// Cancels every queued task, in an order unrelated to the queue's.
template <class Pool>
void cancel(const Params& params) {
  constexpr int64_t kPrimeStride = 2'147'483'647;
  const int64_t rounds = quotient_or_one(params.tasks_or(100'000), params.queued);
  Pool pool(params);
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
