// The core is compiled with -fsanitize=thread but not linked with that sanitizer's runtime. The calls that the compiler
// puts before plain reads and writes arrive here instead, and go to the memory model.
#include <cstddef>
#include <cstring>

#include "machine/access.h"

#define SIM_ACCESS_HOOKS(prefix, size)                                                                   \
  void prefix##read##size(void* address) { sim::plainRead(address, size, __builtin_return_address(0)); } \
  void prefix##write##size(void* address) { sim::plainWrite(address, size, __builtin_return_address(0)); }

extern "C" {

SIM_ACCESS_HOOKS(__tsan_, 1)
SIM_ACCESS_HOOKS(__tsan_, 2)
SIM_ACCESS_HOOKS(__tsan_, 4)
SIM_ACCESS_HOOKS(__tsan_, 8)
SIM_ACCESS_HOOKS(__tsan_, 16)
SIM_ACCESS_HOOKS(__tsan_unaligned_, 2)
SIM_ACCESS_HOOKS(__tsan_unaligned_, 4)
SIM_ACCESS_HOOKS(__tsan_unaligned_, 8)
SIM_ACCESS_HOOKS(__tsan_unaligned_, 16)

void __tsan_read_range(void* address, std::size_t size) { sim::plainRead(address, size, __builtin_return_address(0)); }
void __tsan_write_range(void* address, std::size_t size) {
  sim::plainWrite(address, size, __builtin_return_address(0));
}
void __tsan_vptr_read(void** address) { sim::plainRead(address, sizeof(void*), __builtin_return_address(0)); }
void __tsan_vptr_update(void** address, void*) { sim::plainWrite(address, sizeof(void*), __builtin_return_address(0)); }

void* __tsan_memset(void* to, int byte, std::size_t size) {
  sim::plainWrite(to, size, __builtin_return_address(0));
  return std::memset(to, byte, size);
}

void* __tsan_memmove(void* to, const void* from, std::size_t size) {
  sim::plainRead(from, size, __builtin_return_address(0));
  sim::plainWrite(to, size, __builtin_return_address(0));
  return std::memmove(to, from, size);
}

void* __tsan_memcpy(void* to, const void* from, std::size_t size) { return __tsan_memmove(to, from, size); }

void __tsan_atomic_signal_fence(int) {}
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}

}  // extern "C"
