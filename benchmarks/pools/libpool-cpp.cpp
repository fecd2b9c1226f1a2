// libpool through libpool.hpp, with lambdas for tasks.
#include <array>

#include "libpool.hpp"
#include "workloads/loops.h"
#include "workloads/throughput.h"

namespace bench {
namespace {

class Lambdas {
 public:
  explicit Lambdas(const Params& params) : pool_(libpool::Pool::fixed(static_cast<uint32_t>(params.workers))) {}

  template <Task task>
  void submit(void* arg) {
    pool_.execute([arg] { task(arg); });
  }

  template <Task task>
  libpool::Future<void> async(void* arg) {
    return pool_.submit([arg] { task(arg); });
  }

  template <Task task>
  void run_group(int64_t count) {
    const libpool::Group<> group;
    for (int64_t index = 0; index < count; ++index) {
      group.execute(pool_, [index] { task(as_arg(index)); });
    }
    require(group.wait() == libpool::Status::ok, "a member of the group failed");
  }

  template <RangeBody body>
  void for_ranges(int64_t count, bool /*even*/) {
    pool_.parallel_for(count,
                       [](size_t begin, size_t end) { body(static_cast<int64_t>(begin), static_cast<int64_t>(end)); });
  }

 protected:
  libpool::Pool& pool() { return pool_; }

 private:
  libpool::Pool pool_;
};

// A capture of four pointers does not fit in the C call's argument, so the wrapper has to store it.
struct LargeLambdas : Lambdas {
  using Lambdas::Lambdas;

  template <Task task>
  void submit(void* arg) {
    pool().execute([captured = std::array{arg, arg, arg, arg}] { task(captured.back()); });
  }
};

}  // namespace

std::vector<Workload> workloads() {
  return {
      {"flood", flood<Lambdas>}, {"large-capture", flood<LargeLambdas>},    {"futures", futures<Lambdas>},
      {"group", group<Lambdas>}, {"for-even", parallel_for<Lambdas, true>},
  };
}

}  // namespace bench
