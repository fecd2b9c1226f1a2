// Takes the place of src/os/system.cpp and cpu_count.cpp.
#include "os/system.h"

#include <algorithm>
#include <cstring>

#include "machine/arena.h"
#include "machine/memory_model.h"
#include "machine/scheduler.h"
#include "os/cpu_count.h"
#include "os/poison.h"

namespace libpool::os {
namespace {

namespace scheduler = sim::scheduler;

constexpr std::size_t kPageBytes = 4096;
constexpr int kJunk = 0xA5;

void* obtain(std::size_t bytes, std::size_t alignment, int fill) {
  if (scheduler::refuses(sim::Resource::kMemory)) return nullptr;
  void* memory = sim::arena::allocate(bytes, alignment);
  scheduler::trace("allocate", memory, bytes);
  return std::memset(memory, fill, bytes);
}

void giveBack(void* memory, const void* caller) {
  scheduler::trace("free", memory, sim::arena::sizeOf(memory));
  sim::model::checkFree(memory, sim::arena::sizeOf(memory), caller);
  sim::arena::release(memory);
}

}  // namespace

std::uint32_t cpuCount() { return sim::cpus(); }

Nanos now() { return sim::now(); }

void spinFor(Nanos duration) { scheduler::spin(duration); }

void futexWait(const FutexWord& word, std::uint32_t expected, Nanos deadline) {
  scheduler::step();
  if (sim::model::loadNewest(word.cell()) == expected) scheduler::sleepOn(&word, deadline);
}

void futexWake(const FutexWord* word, int count) {
  scheduler::step();
  scheduler::wake(word, count);
}

bool startThread(pthread_t& thread, std::size_t /*stackSize*/, void* (*entry)(void*), void* argument) {
  scheduler::step();
  if (scheduler::refuses(sim::Resource::kThread)) return false;
  const sim::ThreadId started = sim::spawn([=] { entry(argument); });
  scheduler::step();  // POSIX lets the thread run, and even end, before its id is stored
  sim::plainWrite(&thread, sizeof thread, __builtin_return_address(0));
  thread = started;
  return true;
}

void joinThread(pthread_t thread) { sim::join(static_cast<sim::ThreadId>(thread)); }

void detachThread(pthread_t thread) { scheduler::detach(static_cast<sim::ThreadId>(thread)); }

ThreadId thisThread() { return static_cast<ThreadId>(sim::currentThread()); }

void* allocate(std::size_t bytes) { return obtain(bytes, alignof(std::max_align_t), kJunk); }

void* reallocate(void* memory, std::size_t bytes) {
  void* moved = allocate(bytes);
  if (moved == nullptr || memory == nullptr) return moved;
  std::memcpy(moved, memory, std::min(bytes, sim::arena::sizeOf(memory)));
  deallocate(memory);
  return moved;
}

void deallocate(void* memory) {
  if (memory != nullptr) giveBack(memory, __builtin_return_address(0));
}

void setPoisoned(void* memory, std::size_t bytes, bool poisoned) {
  if (poisoned) sim::model::checkFree(memory, bytes, __builtin_return_address(0));
  sim::arena::setLive(memory, bytes, !poisoned);
}

void* mapPages(std::size_t bytes) { return obtain(bytes, kPageBytes, 0); }

void unmapPages(void* memory, std::size_t bytes) {
  if (bytes != sim::arena::sizeOf(memory)) sim::fail("unmapPages got a size that was not mapped");
  giveBack(memory, __builtin_return_address(0));
}

}  // namespace libpool::os
