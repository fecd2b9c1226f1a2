// Every atomic in the library has this type, so that the simulator can put its own header in this one's place and
// switch threads at each access.
#pragma once

#include <atomic>

namespace libpool::os {

template <typename T>
using Atomic = std::atomic<T>;

}  // namespace libpool::os
