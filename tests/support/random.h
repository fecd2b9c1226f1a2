#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace support {

// The same seed gives the same choices with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t next() { return engine_(); }
  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(next() % limit); }
  bool oneIn(uint32_t cases) { return below(cases) == 0; }

  template <typename T>
  T pick(std::initializer_list<T> values) {
    return values.begin()[below(values.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace support
