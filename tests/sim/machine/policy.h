// How a run's schedule is disturbed.
#pragma once

#include <cstdint>

#include "machine/machine.h"

namespace sim {

// Odds are per step; 0 is never.
struct Policy {
  std::uint32_t shuffleOdds = 0;  // every thread gets a new priority: a random walk
  std::uint32_t stallOdds = 0;    // this thread drops below all others: a long preemption, as in PCT
  // This thread stops until all others are blocked. Drawn only at a thread's first passage between two source lines,
  // so that a window on a rare path is opened as often as one on a common path.
  std::uint32_t freezeOdds = 0;
  std::uint32_t spuriousWakeOdds = 0;
  std::uint32_t jumpOdds = 0;
  // If not 0, steps take time, and others run for as long as a thread spins: the core then measures realistic rates.
  Nanos stepTime = 0;
};

inline Policy drawPolicy(Random& random, Clock clock) {
  Policy policy;
  if (clock == Clock::kLockstep) return policy;
  policy.shuffleOdds = random.pick({0U, 0U, 0U, 2U, 8U, 32U});
  policy.stallOdds = random.pick({0U, 16U, 64U, 256U});
  policy.freezeOdds = random.pick({0U, 12U, 40U, 120U});
  policy.spuriousWakeOdds = random.pick({0U, 0U, 64U});
  if (clock == Clock::kExact) return policy;
  policy.jumpOdds = random.pick({0U, 8U, 32U, 128U});
  policy.stepTime = random.pick({0, 0, 6});
  return policy;
}

}  // namespace sim
