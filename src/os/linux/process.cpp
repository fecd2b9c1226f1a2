#include "os/process.h"

#include <pthread.h>
#include <unistd.h>

namespace libpool::os {

constinit Atomic<std::uint32_t> forkState{0};

namespace {

constexpr std::uint32_t kOneGeneration = 1U << 16;

constinit Atomic<pid_t> forkingProcess{0};
constinit Atomic<bool> watching{false};

// A host's own child handler may call in before ours has run, so while a fork is under way the pid decides.
std::uint32_t generation() {
  const std::uint32_t state = forkState.load();
  const std::uint32_t underWay = state % kOneGeneration;
  const bool inChild = underWay != 0 && getpid() != forkingProcess.load();
  return state - underWay + (inChild ? kOneGeneration : 0);
}

void beforeFork() {
  forkingProcess.store(getpid());
  forkState.fetch_add(1);
}

void inParent() { forkState.fetch_sub(1); }

void inChild() { forkState.store(generation()); }

}  // namespace

bool watchForks() {
  // Racing callers may both register, which is harmless. The C library drops the handlers when a plugin is unloaded.
  if (!watching.load() && pthread_atfork(beforeFork, inParent, inChild) == 0) watching.store(true);
  return watching.load();
}

ProcessStamp ProcessStamp::current() { return ProcessStamp(generation()); }

}  // namespace libpool::os
