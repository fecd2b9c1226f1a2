/* Tasks that run inline nest on the thread's C stack, which cannot grow as a goroutine's does. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>

#include "bridge.h"

/* Left for the innermost task's own C calls. */
enum { RESERVED_FRACTION = 8 };

static __thread uintptr_t lowest_safe_address;

bool lpgo_stack_is_low(void) {
  if (lowest_safe_address == 0) {
    pthread_attr_t attributes;
    void* lowest = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return false;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    lowest_safe_address = (uintptr_t)lowest + size / RESERVED_FRACTION;
  }
  return (uintptr_t)__builtin_frame_address(0) < lowest_safe_address;
}
