// A model of the traffic between cores, each simulated thread having a core and an unlimited cache of its own.
//
// A line is held by its last writer and by those who have read it since. A transfer is a read by a thread that does not
// hold the line, or a write to a line that another thread holds. The first access to a line is none.
#pragma once

#include <cstddef>
#include <cstdint>

#include "machine/machine.h"

namespace sim {

inline constexpr std::size_t kCacheLineBytes = 64;

// What an access adds to its thread's time on Clock::kLockstep, for each line that it touches.
inline constexpr Nanos kAccessTime = 1;
inline constexpr Nanos kTransferTime = 50;

struct Transfers {
  std::uint64_t total = 0;
  std::uint64_t onHottestLine = 0;
};

// The transfers since the last call. They are counted only on Clock::kLockstep.
Transfers takeTransfers();

// For the rest of the machine.
namespace cache_lines {

void reset(bool counting);
void touch(const void* address, std::size_t size, bool writes);
// The time that this thread's accesses have cost and that it has yet to wait. 0 until that is as long as a transfer,
// which saves most switches of threads.
Nanos takeTimeSpent();

}  // namespace cache_lines
}  // namespace sim
