#include "os/cpu_count.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "os/linux/cgroup.h"

namespace libpool::os {
namespace {

std::uint32_t affinityCount() {
  // The call fails if the mask is smaller than the kernel's, which is at most 8,192 CPUs: eight cpu_set_t.
  std::array<cpu_set_t, 8> mask{};
  if (sched_getaffinity(0, sizeof(mask), mask.data()) == 0) {
    return static_cast<std::uint32_t>(CPU_COUNT_S(sizeof(mask), mask.data()));
  }
  // A sandbox may forbid the call.
  return static_cast<std::uint32_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

}  // namespace

std::uint32_t cpuCount() {
  const std::uint32_t allowed = affinityCount();
  return allowed <= 1 ? 1 : std::min(allowed, cgroupCpuLimit());
}

}  // namespace libpool::os
