#include "os/cpu_count.h"

#include <unistd.h>

#include <algorithm>

#include "os/linux/cgroup.h"
#include "os/linux/thread_settings.h"

namespace libpool::os {
namespace {

std::uint32_t affinityCount() {
  if (const std::optional<Affinity> affinity = Affinity::read()) return affinity->count();
  // A sandbox may forbid the call.
  return static_cast<std::uint32_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

}  // namespace

std::uint32_t cpuCount() {
  const std::uint32_t allowed = affinityCount();
  return allowed <= 1 ? 1 : std::min(allowed, cgroupCpuLimit());
}

}  // namespace libpool::os
