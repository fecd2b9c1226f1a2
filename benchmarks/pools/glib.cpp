// GLib's GThreadPool, with exclusive threads.
#include <glib.h>

#include <array>
#include <atomic>

#include "pools/std_future.h"
#include "workloads/families.h"

namespace bench {
namespace {

// A GThreadPool has one function and queues one non-null pointer for it. To spare the peer an allocation per task,
// that pointer holds the argument above the number of the task's function.
constexpr int64_t kMaxFunctions = 16;
std::array<Task, kMaxFunctions> functions;  // an entry is written before its number is first queued
std::atomic<int64_t> last_function{0};

int64_t enrol(Task task) {
  const int64_t number = ++last_function;
  functions.at(number) = task;
  return number;
}

void dispatch(void* packed, void* /*pool_data*/) {
  functions[as_number(packed) % kMaxFunctions](as_arg(as_number(packed) / kMaxFunctions));
}

class Pool {
 public:
  explicit Pool(const Params& params)
      : pool_(g_thread_pool_new(dispatch, nullptr, static_cast<int>(params.workers), TRUE, nullptr)) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { g_thread_pool_free(pool_, FALSE, TRUE); }

  template <Task task>
  void submit(void* arg) {
    static const int64_t function = enrol(task);
    require(g_thread_pool_push(pool_, as_arg(as_number(arg) * kMaxFunctions + function), nullptr) != 0, "push failed");
  }

 private:
  GThreadPool* pool_;
};

}  // namespace

Workloads workloads() {
  return concatenate({
      submit_workloads<Pool>(),
      future_workloads<WithStdFuture<Pool>>(),
      {{"queue-memory", queue_memory<Pool>}},
  });
}

}  // namespace bench
