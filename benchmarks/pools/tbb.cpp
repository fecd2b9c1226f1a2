// oneTBB: task_arena::enqueue from outside the pool, and its work-stealing calls wherever they apply.
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "pools/closure_pool.h"
#include "pools/std_future.h"
#include "workloads/families.h"

namespace bench {
namespace {

// An arena has `workers` slots, of which caller_slots are kept for outside threads that join in.
template <unsigned caller_slots>
class Arena : public ClosurePool<Arena<caller_slots>> {
 public:
  explicit Arena(const Params& params)
      : thread_limit_(tbb::global_control::max_allowed_parallelism, params.workers + 1 - caller_slots),
        arena_(static_cast<int>(params.workers), caller_slots) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    arena_.execute([&] { spawned_.wait(); });
  }

  template <class Closure>
  void execute(Closure closure) {
    arena_.enqueue(std::move(closure));
  }

  template <Task task>
  void spawn(void* arg) {
    spawned_.run([arg] { task(arg); });
  }

  template <Task task>
  void run_group(int64_t count) {
    arena_.execute([&] {
      for (int64_t index = 0; index < count; ++index) {
        spawn<task>(as_arg(index));
      }
      spawned_.wait();
    });
  }

  template <class Job>
  void run_inside(Job& job) {
    arena_.execute([&] { job(); });
  }

  template <class Job>
  void join(Job& first, Job& second) {
    tbb::parallel_invoke([&] { first(); }, [&] { second(); });
  }

  template <RangeBody body>
  void for_ranges(int64_t count, bool /*even*/) {
    using Range = tbb::blocked_range<int64_t>;
    arena_.execute(
        [&] { tbb::parallel_for(Range(0, count), [](const Range& range) { body(range.begin(), range.end()); }); });
  }

 private:
  tbb::global_control thread_limit_;
  tbb::task_arena arena_;
  tbb::task_group spawned_;
};

using WorkersOnly = Arena<0>;
using WithCaller = Arena<1>;

}  // namespace

Workloads workloads() {
  return concatenate({
      submit_workloads<WorkersOnly>(),
      argument_workloads<WorkersOnly>(),
      future_workloads<WithStdFuture<WorkersOnly>>(),
      fork_join_workloads<WithCaller>(),
      loop_workloads<WithCaller>(),
      {
          {"group", group<WithCaller>},
          {"queue-memory", queue_memory<WorkersOnly>},
      },
  });
}

}  // namespace bench
