// Boost.Asio's thread_pool, with a steady_timer for each delayed task.
#include <boost/asio/defer.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <deque>

#include "pools/std_future.h"
#include "workloads/common.h"
#include "workloads/timers.h"

namespace bench {
namespace {

namespace asio = boost::asio;

// Naming the executor's type spares each timer the default type-erased one.
using SteadyTimer = asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>,
                                               asio::thread_pool::executor_type>;

class Timer {
 public:
  explicit Timer(SteadyTimer& timer) : timer_(&timer) {}
  bool cancel() { return timer_->cancel() == 1; }

 private:
  SteadyTimer* timer_;
};

class Pool {
 public:
  explicit Pool(const Params& params) : pool_(params.workers) {}

  template <Task task>
  void submit(void* arg) {
    asio::post(pool_, [arg] { task(arg); });
  }

  template <Task task>
  void spawn(void* arg) {
    asio::defer(pool_, [arg] { task(arg); });
  }

  template <Task task>
  void schedule(void* arg, int64_t delay) {
    timer<task>(arg, delay);
  }

  template <Task task>
  Timer timer(void* arg, int64_t delay) {
    SteadyTimer& timer = timers_.emplace_back(pool_.get_executor(), std::chrono::nanoseconds(delay));
    timer.async_wait([arg](const boost::system::error_code& cancelled) {
      if (!cancelled) {
        task(arg);
      }
    });
    return Timer(timer);
  }

 private:
  asio::thread_pool pool_;
  std::deque<SteadyTimer> timers_;
};

}  // namespace

std::vector<Workload> workloads() {
  return common_workloads_and<Pool>({
      {"futures", futures<WithStdFuture<Pool>>},
      {"round-trip-future", round_trip_future<WithStdFuture<Pool>>},
      {"memory", memory<Pool>},
      {"timers-cancel", timers_cancel<Pool>},
      {"timers-fire", timers_fire<Pool>},
      {"timers-late", timers_late<Pool>},
      {"timers-idle", timers_idle<Pool>},
  });
}

}  // namespace bench
