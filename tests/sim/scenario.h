// Declaring scenarios, and asserting inside them. A failed check ends the run at once, from any simulated thread.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "machine/machine.h"

namespace sim {

enum class Kind {
  kTimed,  // on the exact clock
  kRace,   // on the racing clock
  kSweep   // each seed runs with its first allocation refused, then its second, and so on; likewise thread starts
};

struct Scenario {
  const char* name;
  Kind kind;
  void (*body)();
  int weight;  // its share of the steps
};

inline std::vector<Scenario>& scenarios() {
  static std::vector<Scenario> all;
  return all;
}

template <typename Actual, typename Expected>
void checkEqual(Actual actual, Expected expected, const char* text, Site site = Site()) {
  const auto left = static_cast<std::int64_t>(actual);
  const auto right = static_cast<std::int64_t>(expected);
  if (left != right) fail(std::string(text) + " is " + std::to_string(left) + ", not " + std::to_string(right), site);
}

}  // namespace sim

#define WEIGHTED_SCENARIO(name, kind, weight)                                                                 \
  void name();                                                                                                \
  [[maybe_unused]] const bool name##Listed = (sim::scenarios().push_back({#name, kind, name, weight}), true); \
  void name()
#define SCENARIO(name, kind) WEIGHTED_SCENARIO(name, kind, 1)

#define CHECK(condition) ((condition) ? void() : sim::fail("not true: " #condition))
#define CHECK_EQ(actual, expected) sim::checkEqual(actual, expected, #actual)
