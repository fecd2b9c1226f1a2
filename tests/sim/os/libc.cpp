// The core's calls to the C library, for simulated threads. The linker's --wrap sends the core and the scenarios here.
#include <pthread.h>
#include <unistd.h>

#include <array>

#include "machine/arena.h"
#include "machine/scheduler.h"

namespace {

// The core uses one key at a time, and no key number is used twice.
struct Specific {
  pthread_key_t key = 0;
  void* value = nullptr;
};
std::array<Specific, sim::arena::kMaxThreads> specifics;
pthread_key_t lastKey = 0;

}  // namespace

extern "C" {

pthread_t __wrap_pthread_self() { return sim::currentThread(); }

[[noreturn]] void __wrap_pthread_exit(void* /*result*/) { sim::scheduler::exitThread(); }

int __wrap_pthread_key_create(pthread_key_t* key, void (* /*destructor*/)(void*)) {
  *key = ++lastKey;
  return 0;
}

int __wrap_pthread_key_delete(pthread_key_t /*key*/) { return 0; }

void* __wrap_pthread_getspecific(pthread_key_t key) {
  const Specific& specific = specifics[sim::currentThread()];
  return specific.key == key ? specific.value : nullptr;
}

int __wrap_pthread_setspecific(pthread_key_t key, const void* value) {
  specifics[sim::currentThread()] = {key, const_cast<void*>(value)};
  return 0;
}

// Thousands of runs abort a task, and the library says so each time.
ssize_t __real_write(int descriptor, const void* bytes, std::size_t count);
ssize_t __wrap_write(int descriptor, const void* bytes, std::size_t count) {
  return descriptor == STDERR_FILENO ? static_cast<ssize_t>(count) : __real_write(descriptor, bytes, count);
}

}  // extern "C"
