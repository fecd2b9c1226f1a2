// What the rest of the machine needs from the scheduler, beyond machine.h.
#pragma once

#include <cstdint>

#include "machine/machine.h"

namespace sim::scheduler {

// A scheduling point: any other thread may run before this returns.
void step(Site site);
void step();  // at the same place in the source as this thread's last
Site lastSite();

// Prints what the current step did, if the run is traced.
void trace(const char* action, const void* address, std::uint64_t value);

void spin(Nanos duration);
void sleepOn(const void* address, Nanos deadline);
// A short sleep, which ends by itself once no thread can run, or in lockstep after a millisecond.
void napOn(const void* address);
void wake(const void* address, int count);

void detach(ThreadId thread);
[[noreturn]] void exitThread();
int threadsStarted();

// Counts a request, and says whether the injected fault refuses it.
bool refuses(Resource resource);

}  // namespace sim::scheduler
