#include "workloads/tasks.h"

namespace bench {

[[gnu::aligned(64)]] void compute(int64_t steps) {
  Tally& tally = this_thread_tally();
  uint64_t state = tally.sink | 1U;
  for (int64_t step = 0; step < steps; ++step) {
    state ^= state << 13U;
    state ^= state >> 7U;
    state ^= state << 17U;
  }
  tally.sink = state;
}

}  // namespace bench
