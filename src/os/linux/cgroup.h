#pragma once

#include <cstdint>
#include <string_view>

namespace libpool::os {

inline constexpr std::uint32_t kNoCpuLimit = UINT32_MAX;

// The tightest CPU quota on the calling thread's cgroup and its visible ancestors, rounded up to whole CPUs. A missing
// or garbled file sets no limit. `root` precedes every path that is opened. Uses no heap and about 7 KiB of stack.
std::uint32_t cgroupCpuLimit(std::string_view root = "");

}  // namespace libpool::os
