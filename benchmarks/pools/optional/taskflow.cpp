// Taskflow's Executor.
#include <taskflow/taskflow.hpp>

#include "workloads/common.h"

namespace bench {
namespace {

class Pool {
 public:
  explicit Pool(const Params& params) : executor_(params.workers) {}

  template <Task task>
  void submit(void* arg) {
    executor_.silent_async([arg] { task(arg); });
  }

  template <Task task>
  std::future<void> async(void* arg) {
    return executor_.async([arg] { task(arg); });
  }

  template <Task task>
  void join(void* arg) {
    tf::TaskGroup children = executor_.task_group();
    children.silent_async([arg] { task(arg); });
    task(arg);
    children.corun();
  }

 private:
  tf::Executor executor_;
};

}  // namespace

std::vector<Workload> workloads() {
  return common_workloads_and<Pool>({
      {"futures", futures<Pool>},
      {"fork-join", fork_join<Pool>},
      {"round-trip-future", round_trip_future<Pool>},
      {"memory", memory<Pool>},
  });
}

}  // namespace bench
