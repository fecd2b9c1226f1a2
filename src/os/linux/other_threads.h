#pragma once

#include <sys/types.h>

#include "absl/functional/function_ref.h"

namespace libpool::os {

// Whether `holds` is true of the kernel's id of each thread of the process but the calling one. False if /proc cannot
// list them. Uses no heap.
bool allOtherThreads(absl::FunctionRef<bool(pid_t)> holds);

}  // namespace libpool::os
