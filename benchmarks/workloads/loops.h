// Parallel loops. Every item leaves a mark.
#pragma once

#include <algorithm>

#include "workloads/tasks.h"

namespace bench {

// An item is one step of compute(); in a skewed loop, those of the last sixteenth are seventeen.
inline int64_t first_heavy_item;

inline void loop_body(int64_t begin, int64_t end) {
  compute(end - begin + 16 * std::max<int64_t>(0, end - std::max(begin, first_heavy_item)));
  mark(end - begin);
}

template <class Pool, bool even>
void parallel_for(Pool& pool, const Params& params) {
  first_heavy_item = even ? params.items : params.items - params.items / 16;
  const int64_t loops = quotient_or_one(params.tasks_or(20'000'000), params.items);
  const int64_t start = now();
  for (int64_t loop = 0; loop < loops; ++loop) {
    pool.template for_ranges<loop_body>(params.items, even);
  }
  report("us", per(now() - start, loops * kMicrosecond));
  require_marks(loops * params.items);
}

}  // namespace bench
