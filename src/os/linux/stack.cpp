#include "os/stack.h"

#include <pthread.h>

#include <algorithm>

#include "os/linux/undisturbed.h"

namespace libpool::os {

Stack stackOfThisThread() {
  // With no limit set, the main thread's stack seems to span most of the address space.
  constexpr std::size_t kLargest = std::size_t{1} << 30;
  const NoCancellation noCancellation;
  const KeepErrno keepErrno;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  const std::size_t used = std::min(bytes, kLargest);
  return {reinterpret_cast<std::uintptr_t>(lowest) + bytes - used, used};
}

}  // namespace libpool::os
