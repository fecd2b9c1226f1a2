// Simulated threads are coroutines on one real thread. Each is in one state:
//
//   kRunnable -> kBlocked    it waits for a futex, a deadline, a condition, or for all others to block
//   kBlocked  -> kRunnable   that has come, or a futex wait ends for no reason
//   kRunnable -> kFinished
//
// The runnable thread of highest priority runs, a frozen one last. The seed picks a Policy, which says how often
// priorities change. Disturbances happen only at steps, so never when all threads are blocked: none of them can hide a
// deadlock.
#include "machine/scheduler.h"

#include <cxxabi.h>
#include <ucontext.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include "machine/arena.h"
#include "machine/cache_lines.h"
#include "machine/memory_model.h"
#include "machine/meter.h"
#include "machine/policy.h"

namespace sim {
namespace {

constexpr Nanos kStartTime = 1000 * kSecond;
constexpr Nanos kLongestRacingIdle = 60 * kSecond;
constexpr Nanos kLongestPause = 200 * kMicrosecond;
constexpr std::uint64_t kRacingStepLimit = 300'000;
constexpr std::uint64_t kExactStepLimit = 30'000'000;
constexpr int kJumpsPerRun = 8;  // few, or a periodic task could starve every other thread
constexpr std::uint32_t kPriorities = 1U << 30;

enum class State { kRunnable, kBlocked, kFinished };

struct Wait {
  const void* futex = nullptr;
  Nanos deadline = kForever;
  const std::function<bool()>* condition = nullptr;
  bool forOthersToBlock = false;
  bool spinning = false;
  bool napping = false;
  bool pausing = false;  // for so short a time that it may be polling, and even hold a lock
};

// The C++ ABI's per-thread record of the exceptions in flight, which each coroutine needs for itself.
struct Exceptions {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

struct Context {
  ucontext_t registers{};
  Exceptions exceptions;
};

struct Thread {
  Context context;
  std::function<void()> body;
  std::function<void()> atExit;
  State state = State::kRunnable;
  Wait wait;
  std::int64_t priority = 0;
  bool frozen = false;
  std::bitset<4096> passed;  // hashes of the pairs of lines at which it took successive steps
  bool claimed = false;      // joined or detached
  bool exiting = false;
  _Unwind_Exception exit{};
  Site site;
};

struct Run {
  Setup setup;
  Policy policy;
  Random schedule;
  Random scenario;
  Outcome outcome;
  Nanos now = kStartTime;
  int started = 0;
  ThreadId current = 0;
  std::int64_t lowestPriority = 0;
  int jumpsLeft = kJumpsPerRun;
  int cpus = 1;
  bool alone = false;
  std::uint64_t requests = 0;  // for the fault's resource
};

Run state;
Context host;
std::array<Thread, arena::kMaxThreads> threadSlots;

std::span<Thread> threads() { return {threadSlots.data(), static_cast<std::size_t>(state.started)}; }
Thread& self() { return threadSlots[state.current]; }
ThreadId idOf(const Thread& thread) { return static_cast<ThreadId>(&thread - threadSlots.data()); }

std::string describe(Site site) { return std::string(site.file) + ":" + std::to_string(site.line); }

void switchContext(Context& from, Context& to) {
  void* inFlight = abi::__cxa_get_globals();
  std::memcpy(&from.exceptions, inFlight, sizeof(Exceptions));
  std::memcpy(inFlight, &to.exceptions, sizeof(Exceptions));
  swapcontext(&from.registers, &to.registers);
}

[[noreturn]] void endRun(std::string failure) {
  state.outcome.failure = std::move(failure);
  switchContext(self().context, host);
  std::abort();
}

[[noreturn]] void endStuck(std::string why) {
  for (const Thread& thread : threads()) {
    if (thread.state == State::kFinished) continue;
    why += "\n  thread " + std::to_string(idOf(thread)) + (thread.state == State::kBlocked ? " blocked" : " running") +
           " after " + describe(thread.site);
  }
  endRun(std::move(why));
}

void unblock(Thread& thread) {
  thread.state = State::kRunnable;
  thread.wait = Wait();
}

void stall() { self().priority = --state.lowestPriority; }

Nanos earliestDeadline() {
  Nanos earliest = kForever;
  for (const Thread& thread : threads()) earliest = std::min(earliest, thread.wait.deadline);
  return earliest;
}

bool anyoneSpins() {
  return std::any_of(threads().begin(), threads().end(), [](const Thread& thread) { return thread.wait.spinning; });
}

Thread* bestRunnable() {
  const auto rank = [](const Thread& thread) { return std::pair(!thread.frozen, thread.priority); };
  Thread* best = nullptr;
  for (Thread& thread : threads()) {
    const Wait& wait = thread.wait;
    if (wait.deadline <= state.now || (wait.condition != nullptr && (*wait.condition)())) unblock(thread);
    if (thread.state == State::kRunnable && (best == nullptr || rank(thread) > rank(*best))) best = &thread;
  }
  return best != nullptr && best->frozen && anyoneSpins() ? nullptr : best;
}

void passIdleTime() {
  if (anyoneSpins()) {
    state.now = earliestDeadline();
    return;
  }
  model::propagateStores();
  for (Thread& thread : threads()) {
    // A nap ends by itself, which changes something only if its wake was lost and the lock is free.
    if (thread.wait.napping && *static_cast<const std::uint32_t*>(thread.wait.futex) == 0) return unblock(thread);
  }
  const bool settled =
      std::none_of(threads().begin(), threads().end(), [](const Thread& thread) { return thread.wait.pausing; });
  for (Thread& thread : threads()) {
    if (thread.wait.forOthersToBlock && settled) return unblock(thread);
  }
  if (liveThreads() == 0) endRun("");
  const Nanos deadline = earliestDeadline();
  if (deadline == kForever) endStuck("deadlock");
  if (state.setup.clock == Clock::kRacing && deadline - state.now > kLongestRacingIdle) {
    endStuck("deadlock, but for a distant time-out");
  }
  state.now = deadline;
}

void reschedule() {
  Thread* next = nullptr;
  while ((next = bestRunnable()) == nullptr) passIdleTime();
  next->frozen = false;
  Thread& previous = self();
  if (next == &previous) return;
  state.current = idOf(*next);
  switchContext(previous.context, next->context);
}

void jumpClock() {
  const Nanos untilDeadline = earliestDeadline() - state.now;
  --state.jumpsLeft;
  state.now += untilDeadline < kSecond ? std::max<Nanos>(untilDeadline, 0) : 100 * kMicrosecond;
}

void disturb(Site from, Site to) {
  const Policy& policy = state.policy;
  Random& random = state.schedule;
  if (random.oneIn(policy.shuffleOdds)) {
    for (Thread& thread : threads()) thread.priority = random.below(kPriorities);
  }
  if (random.oneIn(policy.stallOdds)) stall();
  const std::size_t passage = (from.line * 251U + to.line) % self().passed.size();
  if (!self().passed[passage] && random.oneIn(policy.freezeOdds)) self().frozen = true;
  self().passed[passage] = true;
  if (random.oneIn(policy.spuriousWakeOdds)) {
    Thread& thread = threadSlots[random.below(state.started)];
    if (thread.wait.futex != nullptr) unblock(thread);
  }
  if (state.jumpsLeft > 0 && random.oneIn(policy.jumpOdds)) jumpClock();
}

void block(Wait wait) {
  self().state = State::kBlocked;
  self().wait = wait;
  reschedule();
}

bool inLockstep() { return state.setup.clock == Clock::kLockstep; }

// Others run meanwhile.
void stayBusyFor(Nanos duration) { block({.deadline = state.now + duration, .spinning = true}); }

void blockThenSeeAll(Wait wait, Site site) {
  self().site = site;
  block(wait);
  for (const Thread& thread : threads()) model::order(idOf(thread), state.current);
}

void threadMain() {
  try {
    self().body();
  } catch (const abi::__forced_unwind&) {  // pthread_exit
  }
  if (self().atExit) self().atExit();
  self().state = State::kFinished;
  reschedule();
}

Thread& createThread(std::function<void()> body) {
  if (state.started == arena::kMaxThreads) fail("the run has started too many threads for the simulator");
  Thread& thread = threadSlots[state.started++] = Thread();
  thread.body = std::move(body);
  thread.priority = state.schedule.below(kPriorities);
  const std::span<std::byte> stack = arena::stack(idOf(thread));
  ucontext_t& registers = thread.context.registers;
  getcontext(&registers);
  registers.uc_stack.ss_sp = stack.data();
  registers.uc_stack.ss_size = stack.size();
  makecontext(&registers, threadMain, 0);
  return thread;
}

std::string findLeak() {
  for (const Thread& thread : threads()) {
    if (!thread.claimed) return "thread " + std::to_string(idOf(thread)) + " was neither joined nor detached";
  }
  return bytesInUse() == 0 ? "" : "leak of " + std::to_string(bytesInUse()) + " bytes";
}

}  // namespace

Outcome run(const Setup& setup, const std::function<void()>& body) {
  state = Run();
  state.setup = setup;
  state.schedule = Random(3 * setup.seed);
  state.scenario = Random(3 * setup.seed + 1);
  model::reset(3 * setup.seed + 2);
  arena::reset();
  meter::reset();
  cache_lines::reset(inLockstep());
  state.policy = drawPolicy(state.schedule, setup.clock);
  state.cpus = inLockstep() ? arena::kMaxThreads : state.schedule.pick({1, 4});
  Thread& first = createThread(body);
  first.claimed = true;
  switchContext(host, first.context);
  if (state.outcome.failure.empty()) state.outcome.failure = findLeak();
  return state.outcome;
}

void fail(const std::string& why, Site site) {
  endRun(why + "\n  in thread " + std::to_string(state.current) + " at " + describe(site) + ", after " +
         describe(self().site));
}

ThreadId spawn(std::function<void()> body) {
  const ThreadId thread = idOf(createThread(std::move(body)));
  model::order(state.current, thread);
  return thread;
}

void join(ThreadId thread, Site site) {
  if (thread == state.current) fail("a thread joins itself", site);
  scheduler::detach(thread);
  const std::function<bool()> finished = [thread] { return threadSlots[thread].state == State::kFinished; };
  self().site = site;
  block({.condition = &finished});
  model::order(thread, state.current);
}

ThreadId currentThread() { return state.current; }

int liveThreads() {
  int count = 0;
  for (const Thread& thread : threads()) count += thread.state != State::kFinished;
  return count;
}

void atThreadExit(std::function<void()> destructor) { self().atExit = std::move(destructor); }
bool exiting() { return self().exiting; }

void yield(Site site) { scheduler::step(site); }
void await(const std::function<bool()>& condition, Site site) { blockThenSeeAll({.condition = &condition}, site); }
void settle(Site site) { blockThenSeeAll({.forOthersToBlock = true}, site); }
void sleep(Nanos duration, Site site) { blockThenSeeAll({.deadline = state.now + duration}, site); }

void runAlone(const std::function<void()>& action) {
  state.alone = true;
  action();
  state.alone = false;
}

void stopSpuriousWakes() { state.policy.spuriousWakeOdds = 0; }

Nanos now() { return state.now; }
std::uint64_t steps() { return state.outcome.steps; }
std::size_t bytesInUse() { return arena::bytesInUse(); }

void inject(Fault fault) {
  state.setup.fault = fault;
  state.requests = 0;
}

bool faultReached() { return state.outcome.faultReached; }
Random& random() { return state.scenario; }
int cpus() { return state.cpus; }

namespace scheduler {

void step(Site site) {
  const Site previous = std::exchange(self().site, site);
  const std::uint64_t limit = state.setup.clock == Clock::kRacing ? kRacingStepLimit : kExactStepLimit;
  if (++state.outcome.steps > limit) endStuck("livelock");
  if (state.alone) return;
  if (inLockstep()) {
    if (const Nanos spent = cache_lines::takeTimeSpent()) stayBusyFor(spent);
    return model::propagateStores();
  }
  state.now += state.policy.stepTime;
  disturb(previous, site);
  reschedule();
}

void step() { step(lastSite()); }
Site lastSite() { return self().site; }

void trace(const char* action, const void* address, std::uint64_t value) {
  if (!state.setup.trace) return;
  const std::size_t offset = std::min(arena::offsetOf(address), arena::kBytes);
  std::printf("%12" PRId64 " ns  thread %-2d %-14s @%-8zx %-16" PRIx64 " %s\n", state.now - kStartTime, state.current,
              action, offset, value, describe(self().site).c_str());
}

void spin(Nanos duration) {
  if (state.policy.stepTime != 0 || inLockstep()) return stayBusyFor(duration);
  state.now += std::max<Nanos>(duration, 1);
  if (state.schedule.oneIn(8)) stall();
  step();
}

void sleepOn(const void* address, Nanos deadline) {
  trace("sleep", address, deadline == kForever ? 0 : deadline - state.now);
  block({.futex = address, .deadline = deadline, .pausing = deadline - state.now <= kLongestPause});
  meter::countWakeUp();
}

void napOn(const void* address) {
  trace("nap", address, 0);
  block({.futex = address, .deadline = inLockstep() ? state.now + kMillisecond : kForever, .napping = true});
}

void wake(const void* address, int count) {
  trace("wake", address, count);
  const std::uint32_t first = state.schedule.below(state.started);
  for (int i = 0; i < state.started && count > 0; ++i) {
    Thread& thread = threadSlots[(first + i) % state.started];
    if (thread.wait.futex != address) continue;
    unblock(thread);
    meter::countWake();
    --count;
  }
}

void detach(ThreadId thread) {
  if (thread < 0 || thread >= state.started) fail("join or detach of a thread that was never started");
  if (std::exchange(threadSlots[thread].claimed, true)) fail("a thread is joined or detached twice");
}

// Unwinds as glibc does, down to threadMain.
void exitThread() {
  if (std::exchange(self().exiting, true)) fail("pthread_exit on a thread that is already exiting");
  _Unwind_ForcedUnwind(
      &self().exit, [](auto...) { return _URC_NO_REASON; }, nullptr);
  std::abort();
}

int threadsStarted() { return state.started; }

bool refuses(Resource resource) {
  const Fault& fault = state.setup.fault;
  if (fault.nth == 0 || resource != fault.resource) return false;
  ++state.requests;
  const bool refused = fault.lasting ? state.requests >= fault.nth : state.requests == fault.nth;
  if (refused) trace("REFUSED", nullptr, state.requests);
  state.outcome.faultReached |= refused;
  return refused;
}

}  // namespace scheduler
}  // namespace sim
