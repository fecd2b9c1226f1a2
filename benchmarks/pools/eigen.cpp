// Eigen's ThreadPool, spinning as it does by default. A submit that finds its queue full runs the task itself.
#include <unsupported/Eigen/CXX11/ThreadPool>

#include "pools/closure_pool.h"
#include "pools/std_future.h"
#include "workloads/families.h"

namespace bench {
namespace {

class Pool : public ClosurePool<Pool> {
 public:
  explicit Pool(const Params& params) : pool_(static_cast<int>(params.workers)) {}

  template <class Closure>
  void execute(Closure closure) {
    pool_.Schedule(std::move(closure));
  }

 private:
  Eigen::ThreadPool pool_;
};

}  // namespace

Workloads workloads() {
  return concatenate({
      submit_workloads<Pool>(),
      argument_workloads<Pool>(),
      future_workloads<WithStdFuture<Pool>>(),
  });
}

}  // namespace bench
