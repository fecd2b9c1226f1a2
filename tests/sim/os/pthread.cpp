// The C library's per-thread calls, for simulated threads. The linker's --wrap sends the core and the scenarios here.
#include <pthread.h>
#include <sched.h>
#include <unwind.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "machine/arena.h"
#include "machine/machine.h"

namespace {

// The core uses one key at a time, and no key number is used twice.
struct Specific {
  pthread_key_t key = 0;
  void* value = nullptr;
};
std::array<Specific, sim::arena::kMaxThreads> specifics;
pthread_key_t lastKey = 0;

std::array<_Unwind_Exception, sim::arena::kMaxThreads> exits;

_Unwind_Reason_Code keepUnwinding(int, _Unwind_Action, _Unwind_Exception_Class, _Unwind_Exception*, _Unwind_Context*,
                                  void*) {
  return _URC_NO_REASON;
}

}  // namespace

extern "C" {

pthread_t __wrap_pthread_self() { return sim::currentThread(); }

// Unwinds as glibc does. The scheduler catches it at the bottom of the stack.
[[noreturn]] void __wrap_pthread_exit(void* /*result*/) {
  _Unwind_ForcedUnwind(&exits[sim::currentThread()], keepUnwinding, nullptr);
  std::abort();
}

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
int __wrap_pthread_sigmask(int, const sigset_t*, sigset_t*) { return 0; }

}  // extern "C"
