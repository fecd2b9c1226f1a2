#pragma once

#include <cstdint>

namespace libpool::os {

// The CPUs that the calling thread may use: its affinity, capped by the cgroup quota rounded up. At least 1.
std::uint32_t cpuCount();

}  // namespace libpool::os
