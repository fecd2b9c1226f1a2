// The core's calls to the C library, for simulated threads. The linker's --wrap sends the core and the scenarios here.
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <csignal>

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

int __wrap_sched_getaffinity(pid_t /*thread*/, std::size_t size, cpu_set_t* set) {
  CPU_ZERO_S(size, set);
  for (int cpu = 0; cpu < sim::cpus(); ++cpu) CPU_SET_S(cpu, size, set);
  return 0;
}

// These would act on the one real thread.
int __wrap_sched_setaffinity(pid_t, std::size_t, const cpu_set_t*) { return 0; }
int __wrap_pthread_setname_np(pthread_t, const char*) { return 0; }
int __wrap_prctl(int, ...) { return 0; }
int __wrap_pthread_sigmask(int, const sigset_t*, sigset_t*) { return 0; }

// Thousands of runs abort a task, and the library says so each time.
ssize_t __real_write(int descriptor, const void* bytes, std::size_t count);
ssize_t __wrap_write(int descriptor, const void* bytes, std::size_t count) {
  return descriptor == STDERR_FILENO ? static_cast<ssize_t>(count) : __real_write(descriptor, bytes, count);
}

}  // extern "C"
