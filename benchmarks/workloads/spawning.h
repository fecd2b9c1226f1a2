// Workloads whose tasks submit more tasks and do not wait for them. They report ns per task.
#pragma once

#include "workloads/tasks.h"

namespace bench {

// Each task's argument is its size: the number of tasks that it stands for, itself included.
template <class Pool>
class Spawning {
 public:
  static void tree(Pool& pool, const Params& params) { run<tree_node>(pool, params, 1); }
  static void lopsided_tree(Pool& pool, const Params& params) { run<directory>(pool, params, 1); }
  static void chains(Pool& pool, const Params& params) { run<chain_step>(pool, params, params.chains); }

 private:
  template <Task root>
  static void run(Pool& pool, const Params& params, int64_t roots) {
    const int64_t size = quotient_or_one(params.tasks_or(1'000'000), roots);
    pool_ = &pool;
    const int64_t start = now();
    for (int64_t index = 0; index < roots; ++index) {
      pool.template submit<root>(as_arg(size));
    }
    await_marks(roots * size);
    report("ns", per(now() - start, roots * size));
  }

  template <Task task>
  static void spawn(int64_t size) {
    if (size == 0) {
      return;
    }
    if constexpr (requires { pool_->template spawn<empty_task>(nullptr); }) {
      pool_->template spawn<task>(as_arg(size));
    } else {
      pool_->template submit<task>(as_arg(size));
    }
  }

  static void tree_node(void* size) {
    spawn<tree_node>(as_number(size) / 2);
    spawn<tree_node>((as_number(size) - 1) / 2);
    mark();
  }

  // Three entries in four are files. The fourth is a directory, with a random share of what is left.
  static void directory(void* size) {
    for (int64_t left = as_number(size) - 1; left > 0;) {
      const int64_t entry = scatter(left * as_number(size), 4) == 0 ? 1 + scatter(left, left) : 1;
      spawn<directory>(entry);
      left -= entry;
    }
    mark();
  }

  static void chain_step(void* size) {
    spawn<chain_step>(as_number(size) - 1);
    mark();
  }

  static inline Pool* pool_ = nullptr;  // set before the roots are submitted
};

}  // namespace bench
