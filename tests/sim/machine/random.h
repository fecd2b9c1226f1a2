#pragma once

#include <cstdint>
#include <initializer_list>

namespace sim {

// A linear congruential generator with a mixed output. Unlike the standard distributions, it gives the same choices
// with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed * 0x9E3779B97F4A7C15U) {}

  std::uint32_t below(std::uint32_t bound) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    const std::uint64_t mixed = (state_ ^ (state_ >> 29)) * 0xBF58476D1CE4E5B9U;
    return static_cast<std::uint32_t>(((mixed >> 32) * bound) >> 32);
  }

  // Never, if odds is 0.
  bool oneIn(std::uint32_t odds) { return odds != 0 && below(odds) == 0; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<std::uint32_t>(choices.size()))];
  }

 private:
  std::uint64_t state_;
};

}  // namespace sim
