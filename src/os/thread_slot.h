// One pointer per thread, in a pthread key: a thread's first use of a `thread_local` can abort on exhaustion.
// The key exists only while someone holds it, so that an unloaded plugin leaves none behind.
#pragma once

#include "os/inlining.h"

namespace libpool::os::thread_slot {

// False if the process has no key left.
[[nodiscard]] bool hold();
void release();

// Null if this thread has set none. Needs no hold.
void* get();

// Needs a hold. Works with no memory left, for up to 256 threads at a time.
LIBPOOL_FAST_PATH void set(void* value);

}  // namespace libpool::os::thread_slot
