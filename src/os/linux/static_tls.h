#pragma once

#include <cstddef>

namespace libpool::os {

// At least what glibc takes from the top of each thread's stack, for thread-locals and for its own use.
std::size_t stackTakenByThreadLocals();

}  // namespace libpool::os
