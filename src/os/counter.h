#pragma once

#include <cstdint>

#include "os/atomic.h"

namespace libpool::os {

// A count that any thread may read. Release and acquire: a reader that sees a task counted sees what the task wrote.
class Counter {
 public:
  [[nodiscard]] std::uint64_t read() const { return value_.load(std::memory_order_acquire); }

  // For writers that exclude each other; cheaper than addShared.
  void add(std::int64_t amount) {
    value_.store(value_.load(std::memory_order_relaxed) + static_cast<std::uint64_t>(amount),
                 std::memory_order_release);
  }

  void addShared(std::int64_t amount) {
    value_.fetch_add(static_cast<std::uint64_t>(amount), std::memory_order_release);
  }

 private:
  Atomic<std::uint64_t> value_{0};
};

}  // namespace libpool::os
