// The command line of one pool's executable: `bench-POOL WORKLOAD [NAME=NUMBER...]` prints `METRIC VALUE` lines.
#pragma once

#include <cstdint>

#include <string_view>
#include <vector>

namespace bench {

struct Params {
  int64_t workers = 2;
  int64_t submitters = 1;
  int64_t tasks = 0;        // in all; the default is the workload's
  int64_t burst = 100;      // tasks submitted before each wait
  int64_t queued = 1000;    // tasks held in the queue at once
  int64_t capacity = 1024;  // of a bounded queue
  int64_t levels = 8;       // distinct priorities
  int64_t items = 100'000;  // of one parallel loop
  int64_t pause_us = 0;     // the workload's waiting time; the default is the workload's

  [[nodiscard]] int64_t tasks_or(int64_t fallback) const { return tasks != 0 ? tasks : fallback; }
  [[nodiscard]] int64_t pause_ns_or(int64_t fallback) const { return pause_us != 0 ? pause_us * 1000 : fallback; }
};

struct Workload {
  std::string_view name;
  void (*run)(const Params&);
};

// Defined by each file in pools/.
std::vector<Workload> workloads();

void report(const char* metric, double value);
[[noreturn]] void fail(std::string_view reason);

inline void require(bool holds, std::string_view reason) {
  if (!holds) [[unlikely]] {
    fail(reason);
  }
}

inline double per(int64_t amount, int64_t count) { return static_cast<double>(amount) / static_cast<double>(count); }

}  // namespace bench
