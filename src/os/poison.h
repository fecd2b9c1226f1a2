// Tells AddressSanitizer, or the simulator through its own copy of this header, which parts of a block are not in use.
#pragma once

#include <cstddef>

#include "absl/base/config.h"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace libpool::os {

inline void setPoisoned([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes,
                        [[maybe_unused]] bool poisoned) {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  (poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(memory, bytes);
#endif
}

}  // namespace libpool::os
