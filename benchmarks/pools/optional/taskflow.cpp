// Taskflow's Executor.
#include <taskflow/taskflow.hpp>

#include "pools/closure_pool.h"
#include "workloads/families.h"

namespace bench {
namespace {

class Pool : public ClosurePool<Pool> {
 public:
  explicit Pool(const Params& params) : executor_(params.workers) {}

  template <class Closure>
  void execute(Closure closure) {
    executor_.silent_async(std::move(closure));
  }

  std::future<int64_t> async(int64_t number) {
    return executor_.async([number] { return successor(number); });
  }

  template <class Job>
  void run_inside(Job& job) {
    executor_.async([&] { job(); }).get();
  }

  template <class Job>
  void join(Job& first, Job& second) {
    tf::TaskGroup children = executor_.task_group();
    children.silent_async([&] { second(); });
    first();
    children.corun();
  }

 private:
  tf::Executor executor_;
};

}  // namespace

Workloads workloads() {
  return concatenate({
      submit_workloads<Pool>(),
      argument_workloads<Pool>(),
      future_workloads<Pool>(),
      fork_join_workloads<Pool>(),
      {{"queue-memory", queue_memory<Pool>}},
  });
}

}  // namespace bench
