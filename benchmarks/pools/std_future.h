#pragma once

#include <future>
#include <memory>

#include "workloads/tasks.h"

namespace bench {

// Gives a pool that has no futures of its own the standard ones.
template <class Pool>
struct WithStdFuture : Pool {
  using Pool::Pool;

  template <Task task>
  std::future<void> async(void* arg) {
    auto call = std::make_unique<Call>(arg);
    std::future<void> future = call->promise.get_future();
    this->template submit<fulfil<task>>(call.release());
    return future;
  }

 private:
  struct Call {
    explicit Call(void* argument) : arg(argument) {}
    void* arg;
    std::promise<void> promise;
  };

  template <Task task>
  static void fulfil(void* pointer) {
    const std::unique_ptr<Call> call(static_cast<Call*>(pointer));
    task(call->arg);
    call->promise.set_value();
  }
};

}  // namespace bench
