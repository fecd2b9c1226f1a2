// The simulated machine as scenarios see it: threads of which one runs at a time, a virtual clock, and faults.
// Everything that happens in a run follows from its Setup.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "machine/access.h"
#include "machine/random.h"

namespace sim {

using Nanos = std::int64_t;
inline constexpr Nanos kMicrosecond = 1000;
inline constexpr Nanos kMillisecond = 1000 * kMicrosecond;
inline constexpr Nanos kSecond = 1000 * kMillisecond;
inline constexpr Nanos kHour = 3600 * kSecond;
inline constexpr Nanos kForever = INT64_MAX;

enum class Clock {
  // Moves only while a thread spins or all are blocked, so that a scenario can assert when things happen.
  kExact,
  // May also jump to a deadline less than a second away, at any step. A run that has nothing to do for a minute
  // fails, so that a distant time-out cannot hide a lost wake.
  kRacing,
  // As if each thread had a core: a thread's accesses take the time that cache_lines.h gives them, and the thread that
  // is furthest behind runs next. Nothing disturbs the run, and no load is stale.
  kLockstep
};

enum class Resource { kMemory, kThread };

struct Fault {
  Resource resource = Resource::kMemory;
  std::uint64_t nth = 0;  // the request that is refused, from 1; 0: none
  bool lasting = false;   // every later one too
};

struct Setup {
  std::uint64_t seed = 0;
  Clock clock = Clock::kExact;
  Fault fault{};
  bool trace = false;  // print every step
};

struct Outcome {
  std::string failure;  // empty if the run passed
  bool faultReached = false;
  std::uint64_t steps = 0;
};

// Runs `body` as the first thread, until every thread has ended or something fails. Beside fail(), these do: a
// deadlock, a livelock, a data race, an access to freed memory, a leak, a thread neither joined nor detached.
Outcome run(const Setup& setup, const std::function<void()>& body);

// The rest is for simulated threads.

[[noreturn]] void fail(const std::string& why, Site site = Site());

using ThreadId = int;
ThreadId spawn(std::function<void()> body);
void join(ThreadId thread, Site site = Site());
ThreadId currentThread();
int liveThreads();
// Stands for the destructor of one thread_local.
void atThreadExit(std::function<void()> destructor);
bool exiting();  // this thread has called pthread_exit

// Lets other threads run.
void yield(Site site = Site());

// These three block, and then see all that other threads have done. `condition` must not call the library.
void await(const std::function<bool()>& condition, Site site = Site());
void settle(Site site = Site());  // until every other thread is blocked
void sleep(Nanos duration, Site site = Site());

// Runs `action` with no switch of threads and no jump of the clock, unless it blocks.
void runAlone(const std::function<void()>& action);

// For a scenario that counts wakes: no futex wait ends for no reason from here on.
void stopSpuriousWakes();

Nanos now();
std::uint64_t steps();  // scheduling points so far, the measure of CPU use
std::size_t bytesInUse();

// Replaces the Setup's fault, and counts requests from here.
void inject(Fault fault);
bool faultReached();

// For a scenario's own choices. The schedule draws from another stream.
Random& random();

// The seed decides. The library's workers and waiters spin only if there is more than one.
int cpus();

// A scenario's variable, initially 0, whose accesses the library must order. It lasts until the run ends.
class Plain {
 public:
  Plain();
  int read() const;
  void write(int value);

 private:
  int* value_;
};

}  // namespace sim
