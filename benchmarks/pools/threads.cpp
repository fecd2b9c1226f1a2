// No pool: plain threads that split the tasks evenly beforehand. This is the speed that a pool can only approach.
#include "workloads/throughput.h"

namespace bench {
namespace {

class Split {
 public:
  explicit Split(const Params& params) : threads_(params.workers) {}

  template <Task task>
  void submit_all(int64_t count) {
    run_together(threads_, [&](int64_t thread) {
      for (int64_t index = count * thread / threads_; index < count * (thread + 1) / threads_; ++index) {
        task(as_arg(index));
      }
    });
  }

 private:
  int64_t threads_;
};

}  // namespace

Workloads workloads() { return {{"work", flood<Split, microsecond_task>}, {"sleeping", flood<Split, sleeping_task>}}; }

}  // namespace bench
