/* Preloaded to count a process's requests for memory. It is not linked in, so that it slows no timing. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

static _Atomic int64_t allocations;

int64_t bench_allocation_count(void) { return allocations; }

#define COUNTED(Result, name, parameters, arguments) \
  Result name parameters {                           \
    static void* _Atomic cached;                     \
    if (cached == NULL) {                            \
      cached = dlsym(RTLD_NEXT, #name);              \
    }                                                \
    const union {                                    \
      void* address;                                 \
      __typeof__(name)* call;                        \
    } next = {cached};                               \
    ++allocations;                                   \
    return next.call arguments;                      \
  }

COUNTED(void*, malloc, (size_t size), (size))
COUNTED(void*, calloc, (size_t count, size_t size), (count, size))
COUNTED(void*, realloc, (void* old, size_t size), (old, size))
COUNTED(void*, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNTED(int, posix_memalign, (void** out, size_t alignment, size_t size), (out, alignment, size))
COUNTED(void*, mmap, (void* at, size_t size, int access, int flags, int fd, off_t offset),
        (at, size, access, flags, fd, offset))
COUNTED(void*, mmap64, (void* at, size_t size, int access, int flags, int fd, off64_t offset),
        (at, size, access, flags, fd, offset))
