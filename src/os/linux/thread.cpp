#include "os/thread.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/checkers.h"
#include "os/linux/static_tls.h"
#include "os/linux/undisturbed.h"

namespace libpool::os {

bool Thread::start(std::size_t stackSize, Entry entry, void* argument) {
  // Only the result's type differs, and nobody reads a thread's result. An adapter would need memory that outlives
  // this call.
  const auto routine = reinterpret_cast<void* (*)(void*)>(reinterpret_cast<void (*)()>(entry));
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_t thread{};
  const checkers::Unobserved unobserved;  // Helgrind does not understand the lock of glibc's cache of stacks
  const bool started = pthread_attr_setstacksize(&attributes, stackSize + stackTakenByThreadLocals()) == 0 &&
                       pthread_create(&thread, &attributes, routine, argument) == 0;
  pthread_attr_destroy(&attributes);
  if (started) handle_ = thread;
  return started;
}

void Thread::join() const {
  const NoCancellation noCancellation;
  pthread_join(handle_, nullptr);
}

void Thread::detach() const { pthread_detach(handle_); }

ThreadId thisThread() { return {static_cast<std::uintptr_t>(syscall(SYS_gettid)), pthread_self()}; }

}  // namespace libpool::os
