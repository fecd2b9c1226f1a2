// OpenMP, with the schedule that its user would choose knowing the loop: static if even, dynamic if skewed.
#include "workloads/families.h"

namespace bench {
namespace {

class Team {
 public:
  explicit Team(const Params& params) : threads_(static_cast<int>(params.workers)) {}

  template <RangeBody body>
  void for_ranges(int64_t count, bool even) const {
    if (even) {
#pragma omp parallel for num_threads(threads_) schedule(static)
      for (int64_t block = 0; block < threads_; ++block) {
        body(count * block / threads_, count * (block + 1) / threads_);
      }
    } else {
      const int64_t blocks = int64_t{32} * threads_;
#pragma omp parallel for num_threads(threads_) schedule(dynamic)
      for (int64_t block = 0; block < blocks; ++block) {
        body(count * block / blocks, count * (block + 1) / blocks);
      }
    }
  }

 private:
  int threads_;
};

}  // namespace

Workloads workloads() { return loop_workloads<Team>(); }

}  // namespace bench
