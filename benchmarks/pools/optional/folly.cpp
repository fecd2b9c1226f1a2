// folly's CPUThreadPoolExecutor, with all its threads kept alive.
#include <folly/executors/CPUThreadPoolExecutor.h>
#include <folly/executors/task_queue/LifoSemMPMCQueue.h>
#include <folly/futures/Future.h>

#include "workloads/common.h"

namespace bench {
namespace {

using Executor = folly::CPUThreadPoolExecutor;

class Pool {
 public:
  explicit Pool(const Params& params) : Pool(params, Executor::makeDefaultQueue()) {}

  template <Task task>
  void submit(void* arg) {
    executor_.add([arg] { task(arg); });
  }

  template <Task task>
  folly::Future<folly::Unit> async(void* arg) {
    return folly::via(&executor_, [arg] { task(arg); });
  }

  void resize(int64_t workers) { executor_.setNumThreads(workers); }

 protected:
  Pool(const Params& params, std::unique_ptr<folly::BlockingQueue<Executor::CPUTask>> queue)
      : executor_(std::pair<size_t, size_t>(params.workers, params.workers), std::move(queue)) {}

  Executor& executor() { return executor_; }

 private:
  Executor executor_;
};

struct Bounded : Pool {
  using Queue = folly::LifoSemMPMCQueue<Executor::CPUTask, folly::QueueBehaviorIfFull::BLOCK>;
  explicit Bounded(const Params& params) : Pool(params, std::make_unique<Queue>(params.capacity)) {}
};

class Prioritised : public Pool {
 public:
  explicit Prioritised(const Params& params)
      : Pool(params, Executor::makeDefaultPriorityQueue(static_cast<int8_t>(params.levels))), levels_(params.levels) {
    require(levels_ <= INT8_MAX, "folly has at most 127 priorities");
  }

  template <Task task>
  void submit(void* arg) {
    const auto priority = static_cast<int8_t>(scatter(as_number(arg), levels_) - levels_ / 2);
    executor().addWithPriority([arg] { task(arg); }, priority);
  }

 private:
  int64_t levels_;
};

struct Notifying : Pool {
  using Pool::Pool;

  template <Task task>
  void submit(void* arg) {
    async<task>(arg).thenValueInline([](folly::Unit) { mark(); });
  }
};

}  // namespace

std::vector<Workload> workloads() {
  return common_workloads_and<Pool>({
      {"bounded", flood<Bounded>},
      {"priority", flood<Prioritised>},
      {"on-done", flood<Notifying, empty_task, 2>},
      {"reconfigure", flood<Resizing<Pool>>},
      {"futures", futures<Pool>},
      {"round-trip-future", round_trip_future<Pool>},
      {"memory", memory<Pool>},
  });
}

}  // namespace bench
