// What the whole process, libpool.so included, takes from malloc and mmap. A sanitizer owns those functions,
// so under one every reading is zero.
#pragma once

#include <cstdint>

namespace contract {

// Measures from its construction. Only one may be in use at a time.
class HeapMeter {
 public:
  HeapMeter();
  [[nodiscard]] int64_t allocations() const;
  [[nodiscard]] int64_t growth() const;  // in bytes
  [[nodiscard]] int64_t peakGrowth() const;

 private:
  int64_t allocationsAtStart_;
  int64_t bytesAtStart_;
};

}  // namespace contract
