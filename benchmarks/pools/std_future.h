#pragma once

#include <future>
#include <memory>

#include "workloads/tasks.h"

namespace bench {

// Gives a pool that has no futures of its own the standard ones.
template <class Pool>
struct WithStdFuture : Pool {
  using Pool::Pool;

  std::future<int64_t> async(int64_t number) {
    auto call = std::make_unique<Call>(number);
    std::future<int64_t> future = call->promise.get_future();
    this->template submit<fulfil>(call.release());
    return future;
  }

 private:
  struct Call {
    explicit Call(int64_t argument) : number(argument) {}
    int64_t number;
    std::promise<int64_t> promise;
  };

  static void fulfil(void* pointer) {
    const std::unique_ptr<Call> call(static_cast<Call*>(pointer));
    call->promise.set_value(successor(call->number));
  }
};

}  // namespace bench
