// What makes options and tasks valid, and what their zeros stand for.
#pragma once

#include <cstdint>

#include "libpool.h"

namespace libpool {

// Null, or a sentence that names the field and the remedy.
const char* checkOptions(const libpool_options_t& options);

// Valid options with their sizes, times and name filled in.
libpool_options_t resolveOptions(libpool_options_t options);

// Whether a pool with the first options may take on the second. Both are resolved.
bool canReconfigure(const libpool_options_t& from, const libpool_options_t& to);

bool isValidPolicy(std::uint32_t whenFull, const libpool_options_t& pool);
bool isValidTask(const libpool_task_t& task, const libpool_options_t& pool);

inline bool isValidArgument(const void* argument, std::uint64_t size) {
  return size == 0 || (argument != nullptr && size <= 1U << 20U);
}

inline bool hasFlag(const libpool_options_t& options, std::uint64_t flag) { return (options.flags & flag) != 0; }

}  // namespace libpool
