#pragma once

#include "workloads/tasks.h"

namespace bench {

// Gives submit to an adapter that has execute.
template <class Adapter>
struct ClosurePool {
  template <Task task>
  void submit(void* arg) {
    static_cast<Adapter*>(this)->execute([arg] { task(arg); });
  }
};

}  // namespace bench
