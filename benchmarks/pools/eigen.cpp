// Eigen's ThreadPool, spinning as it does by default. A submit that finds its queue full runs the task itself.
#include <unsupported/Eigen/CXX11/ThreadPool>

#include "pools/std_future.h"
#include "workloads/common.h"

namespace bench {
namespace {

class Pool {
 public:
  explicit Pool(const Params& params) : pool_(static_cast<int>(params.workers)) {}

  template <Task task>
  void submit(void* arg) {
    pool_.Schedule([arg] { task(arg); });
  }

 private:
  Eigen::ThreadPool pool_;
};

}  // namespace

std::vector<Workload> workloads() {
  return common_workloads_and<Pool>({{"round-trip-future", round_trip_future<WithStdFuture<Pool>>}});
}

}  // namespace bench
