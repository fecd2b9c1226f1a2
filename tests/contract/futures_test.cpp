// Futures, cancellation, interrupts and groups.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <string>

#include "rig.h"

namespace contract {
namespace {

void count(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }

Job& jobWithResult(Rig& rig, libpool_task_t task = {}) {
  Job& job = rig.job(task);
  job.returnsItself = true;
  return job;
}

// The id of the group's next ended job, or the negated status.
int nextId(libpool_group_t* group, int64_t timeout = kHangNs) {
  Future future;
  const libpool_status_t status = libpool_group_next(group, timeout, future.out());
  return status == LIBPOOL_OK ? static_cast<Job*>(libpool_future_arg(future))->id : -status;
}

bool isReadable(int descriptor, int timeoutMs = 0) {
  pollfd request = {descriptor, POLLIN, 0};
  return poll(&request, 1, timeoutMs) == 1 && request.revents == POLLIN;
}

TEST_CASE("A future gives its task's result, again and again", "[futures]") {
  const Pool pool = makeFixedPool(1);
  int value = 0;
  Future future;
  REQUIRE(libpool_submit(
              pool, [](void* arg, void** result) { return *result = arg, 0; }, &value, future.out()) == 0);
  for (const int64_t timeout : {kHangNs, LIBPOOL_FOREVER, int64_t{0}, INT64_MIN}) {
    void* result = nullptr;
    CHECK(libpool_future_get(future, timeout, &result) == LIBPOOL_OK);
    CHECK(result == &value);
  }
  CHECK(libpool_future_arg(future) == &value);
  CHECK(libpool_future_error(future) == 0);
  CHECK(libpool_future_message(future) == std::string());
}

TEST_CASE("A non-zero return fails the task and is its error", "[futures]") {
  const int error = GENERATE(1, -1, INT32_MIN, 0 + LIBPOOL_CANCELLED);
  Rig rig;
  Job& job = rig.occupy({}, [=] { return error; });
  CHECK(libpool_future_error(job.future) == 0);
  CHECK(job.finish() == LIBPOOL_FAILED);
  CHECK(libpool_future_error(job.future) == error);
  CHECK(rig.stats().failed == 1);
}

TEST_CASE("An aborted task's message is its what(), as text", "[futures]") {
  Rig rig;
  const Job& job = rig.run([]() -> int { throw std::runtime_error("100%s %n"); });
  CHECK(job.outcome() == LIBPOOL_ABORTED);
  CHECK(libpool_future_message(job.future) == std::string("100%s %n"));
  CHECK(rig.stats().failed == 1);
}

TEST_CASE("A timed wait for an unfinished task runs out, and not early", "[futures]") {
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig;
  const Job& job = rig.occupy({.group = group});
  const int64_t timeout = GENERATE(INT64_MIN, int64_t{0}, kMoment);
  const int64_t start = nowNs();
  CHECK(libpool_future_get(job.future, timeout, nullptr) == LIBPOOL_TIMEOUT);
  CHECK(libpool_group_wait(group, timeout) == LIBPOOL_TIMEOUT);
  CHECK(nextId(group, timeout) == -LIBPOOL_TIMEOUT);
  CHECK(libpool_wait_idle(rig, timeout) == LIBPOOL_TIMEOUT);
  CHECK(libpool_await_termination(rig, timeout) == LIBPOOL_TIMEOUT);
  CHECK((nowNs() - start) / 5 >= timeout);
}

TEST_CASE("Every waiter is woken", "[futures]") {
  const Group group = makeGroup();
  Rig rig;
  Job& job = rig.occupy({.group = group});
  std::atomic<int> woken = 0;
  std::vector<std::jthread> waiters;
  for (int i = 0; i < 3; ++i) {
    waiters.push_back(runUntilBlocked([&] { woken += job.outcome() == LIBPOOL_OK; }));
    waiters.push_back(runUntilBlocked([&] { woken += libpool_group_wait(group, kHangNs) == LIBPOOL_OK; }));
    waiters.push_back(runUntilBlocked([&] { woken += libpool_wait_idle(rig, kHangNs) == LIBPOOL_OK; }));
    waiters.push_back(runUntilBlocked([&] { woken += libpool_await_termination(rig, kHangNs) == LIBPOOL_OK; }));
  }
  libpool_shutdown(rig);
  job.gate.open();
  CHECK(eventually([&] { return woken == 12; }));
}

TEST_CASE("A task is not reported until after_task and destroy_arg have returned", "[futures]") {
  Gate entered;
  Gate mayReturn;
  const auto linger = [&] { entered.open(), mayReturn.wait(); };
  const bool inHook = GENERATE(false, true);
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig({.core_threads = 1}, {.after = [&](auto&&...) { inHook ? linger() : void(); }});
  Job& job = rig.job({.group = group});
  if (!inHook) job.cleanup = linger;
  rig.submit(job);
  entered.wait();
  CHECK(job.poll() == LIBPOOL_TIMEOUT);
  CHECK(libpool_group_wait(group, 0) == LIBPOOL_TIMEOUT);
  CHECK(nextId(group, 0) == -LIBPOOL_TIMEOUT);
  CHECK(libpool_wait_idle(rig, 0) == LIBPOOL_TIMEOUT);
  mayReturn.open();
  CHECK(job.outcome() == LIBPOOL_OK);
}

TEST_CASE("A cancelled task is not reported until its destroy_arg has returned", "[futures]") {
  Rig rig;
  rig.occupy();
  Job& job = rig.job();
  libpool_status_t during = -1;
  job.cleanup = [&] { std::jthread([&] { during = job.poll(); }).join(); };
  rig.submit(job);
  CHECK(libpool_future_cancel(job.future, 0) == 1);
  CHECK(during == LIBPOOL_TIMEOUT);
}

TEST_CASE("The counters show a task by the time it is reported", "[futures]") {
  Rig rig({.core_threads = 2});
  int late = 0;
  for (uint64_t ended = 1; ended <= 1000; ++ended) {
    must(rig.submit().outcome());
    const libpool_stats_t stats = rig.stats();
    late += stats.succeeded != ended || stats.running != 0;
  }
  CHECK(late == 0);
}

// The counter is not atomic, so that ThreadSanitizer reports a missing ordering.
TEST_CASE("Writes pass from submitter to task, and back through every wait", "[futures]") {
  const Pool pool = makeFixedPool(2);
  const Group group = makeGroup();
  int counter = 0;
  const auto increment = [](void* arg, void** /*result*/) { return ++*static_cast<int*>(arg), 0; };
  const libpool_task_t member = {.size = sizeof(member), .call = increment, .arg = &counter, .group = group};
  for (int i = 0; i < 300; ++i) {
    Future future;
    ++counter;
    must(libpool_submit(pool, increment, &counter, future.out()));
    must(outcomeOf(future));
    ++counter;
    must(libpool_submit_task(pool, &member, nullptr));
    must(libpool_group_wait(group, kHangNs));
    ++counter;
    must(libpool_submit(pool, increment, &counter, nullptr));
    must(libpool_wait_idle(pool, kHangNs));
  }
  CHECK(counter == 6 * 300);
}

TEST_CASE("The future is written before the task can start", "[futures]") {
  const Pool pool = makeFixedPool(2);
  const auto findOwnFuture = [](void* arg, void** /*result*/) {
    return libpool_future_arg(static_cast<Future*>(arg)->get()) == arg ? 0 : 1;
  };
  for (int i = 0; i < 300; ++i) {
    Future future;
    must(libpool_submit(pool, findOwnFuture, &future, future.out()));
    REQUIRE(outcomeOf(future) == LIBPOOL_OK);
  }
}

TEST_CASE("A result is destroyed at its future's last release", "[futures]") {
  Rig rig;
  Job& job = rig.submit(jobWithResult(rig));
  libpool_future_t* second = libpool_future_retain(job.future);
  CHECK(second == job.future.get());
  rig.destroy();
  job.future.reset();
  CHECK(job.resultDestroys == 0);
  libpool_future_release(second);
  CHECK(job.resultDestroys == 1);
}

TEST_CASE("A result that nobody can fetch is destroyed after the run", "[futures]") {
  Rig rig;
  rig.occupy();
  Job& job = jobWithResult(rig);
  SECTION("no future") { must(rig.offerWithoutFuture(job)); }
  SECTION("future released") { rig.submit(job).future.reset(); }
  rig.drain();
  CHECK(job.runs == 1);
  CHECK(eventually([&] { return job.resultDestroys == 1; }));
}

TEST_CASE("A NULL result is not destroyed", "[futures]") {
  static std::atomic<int> destroyed = 0;
  {
    Rig rig;
    rig.submit({.destroy_result = [](void* /*result*/) { ++destroyed; }});
  }
  CHECK(destroyed == 0);
}

TEST_CASE("Futures and groups outlive their pool", "[futures]") {
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig;
  const Job& job = rig.submit({.group = group});
  rig.destroy();
  libpool_group_cancel(group, 1);
  CHECK(libpool_future_cancel(job.future, 1) == 0);
  CHECK(job.join() == LIBPOOL_OK);
  CHECK(libpool_group_wait(group, LIBPOOL_FOREVER) == LIBPOOL_OK);
  CHECK(nextId(group) == job.id);
}

TEST_CASE("Cancel ends a waiting task and frees its slot inside the call", "[futures]") {
  const uint32_t queue = eachStoringQueue();
  Rig rig({.core_threads = 1, .queue_capacity = 2, .queue = queue});
  rig.occupy();
  const std::array<const Job*, 2> queued = {&rig.submit(), &rig.submit()};
  const Job& job = *queued[GENERATE(0, 1)];
  CHECK(libpool_future_cancel(job.future, 0) == 1);
  CHECK(job.poll() == LIBPOOL_CANCELLED);
  CHECK(job.destroys == 1);
  CHECK(libpool_future_cancel(job.future, 1) == 0);
  CHECK(rig.stats().cancelled == 1);
  CHECK(rig.stats().queued == 1);
  CHECK(rig.offer(rig.job()) == LIBPOOL_OK);
  CHECK(rig.offer(rig.job()) == LIBPOOL_FULL);
  rig.drain();
  CHECK(job.runs == 0);
}

TEST_CASE("A cancelled running task ends by its return value, when it returns", "[futures]") {
  const int interrupt = GENERATE(0, 1);
  const int error = GENERATE(0, 5);
  int interrupted = -1;
  Rig rig;
  Job& job = rig.occupy({}, [&] { return interrupted = libpool_interrupted(), error; });
  CHECK(libpool_future_cancel(job.future, interrupt) == 0);
  CHECK(job.poll() == LIBPOOL_TIMEOUT);
  const libpool_status_t ifError = interrupt == 1 ? LIBPOOL_CANCELLED : LIBPOOL_FAILED;
  CHECK(job.finish() == (error == 0 ? LIBPOOL_OK : ifError));
  CHECK(libpool_future_error(job.future) == error);
  CHECK(interrupted == interrupt);
}

TEST_CASE("An interrupt ends a sleep, stays set, and does not reach the next task", "[futures]") {
  Rig rig;
  Job& job = rig.run([] { return sleepUntilInterrupted() + sleepUntilInterrupted() + libpool_interrupted(); });
  const Job& next = rig.run([] { return libpool_interrupted() + libpool_sleep(1); });
  job.started.wait();
  libpool_future_cancel(job.future, 1);
  CHECK(job.outcome() == LIBPOOL_CANCELLED);
  CHECK(libpool_future_error(job.future) == 3);
  CHECK(next.outcome() == LIBPOOL_OK);
}

TEST_CASE("An interrupt ends no wait but a sleep", "[futures]") {
  Rig rig({.core_threads = 2});
  const Job& awaited = rig.occupy();
  Job& waiter = rig.occupy({}, [&] { return libpool_future_get(awaited.future, kMoment, nullptr); });
  libpool_future_cancel(waiter.future, 1);
  waiter.finish();
  CHECK(libpool_future_error(waiter.future) == LIBPOOL_TIMEOUT);
}

TEST_CASE("Outside a task there is no pool, index or interrupt, and sleep just sleeps", "[futures]") {
  CHECK(libpool_current() == nullptr);
  CHECK(libpool_worker_index() == -1);
  CHECK(libpool_interrupted() == 0);
  CHECK(libpool_on_interrupt(doNothing, nullptr) == LIBPOOL_INVALID);
  const int64_t start = nowNs();
  CHECK(libpool_sleep(kMoment) == LIBPOOL_OK);
  CHECK(nowNs() - start >= kMoment);
  CHECK(libpool_sleep(INT64_MIN) == LIBPOOL_OK);
}

TEST_CASE("on_interrupt unblocks a read, from the interrupter's thread", "[futures]") {
  struct Pipe {
    std::array<int, 2> ends;
    std::atomic<std::thread::id> writer;
  } channel = {};
  REQUIRE(pipe(channel.ends.data()) == 0);
  const auto wake = [](void* arg) {
    static_cast<Pipe*>(arg)->writer = std::this_thread::get_id();
    if (write(static_cast<Pipe*>(arg)->ends[1], "x", 1) != 1) die("write failed");
  };
  Gate registered;
  Rig rig;
  Job& job = rig.job({}, [&] {
    must(libpool_on_interrupt(wake, &channel));
    registered.open();
    char byte = 0;
    return static_cast<int>(read(channel.ends[0], &byte, 1));
  });
  const bool withFuture = GENERATE(false, true);
  must(withFuture ? rig.offer(job) : rig.offerWithoutFuture(job));
  registered.wait();
  if (withFuture) libpool_future_cancel(job.future, 1);
  if (!withFuture) libpool_shutdown_now(rig, nullptr, nullptr);
  rig.drain();
  CHECK(channel.writer.load() == std::this_thread::get_id());
  CHECK(rig.stats().cancelled == 1);
  for (const int end : channel.ends) close(end);
}

TEST_CASE("wake is called once however many interrupts come", "[futures]") {
  std::atomic<int> wakes = 0;
  Gate registered;
  Gate mayReturn;
  Rig rig;
  const Job& job = rig.run([&] { return libpool_on_interrupt(count, &wakes), registered.open(), mayReturn.wait(), 0; });
  registered.wait();
  libpool_future_cancel(job.future, 0);
  CHECK(wakes == 0);
  libpool_future_cancel(job.future, 1);
  libpool_future_cancel(job.future, 1);
  libpool_shutdown_now(rig, nullptr, nullptr);
  CHECK(wakes == 1);
  mayReturn.open();
}

TEST_CASE("wake is called inside on_interrupt if the task is already interrupted", "[futures]") {
  std::atomic<int> wakes = 0;
  Rig rig;
  Job& job = rig.occupy({}, [&] { return libpool_on_interrupt(count, &wakes), wakes.load(); });
  SECTION("by cancel") { libpool_future_cancel(job.future, 1); }
  SECTION("by shutdown_now") { libpool_shutdown_now(rig, nullptr, nullptr); }
  job.finish();
  CHECK(libpool_future_error(job.future) == 1);
}

TEST_CASE("NULL and the task's end both remove wake", "[futures]") {
  std::atomic<int> wakes = 0;
  Rig rig({.core_threads = 1});
  const Job& first = rig.run([&] { return libpool_on_interrupt(count, &wakes); });
  Gate ready;
  const bool registers = GENERATE(false, true);
  rig.run([&] {
    if (registers) must(libpool_on_interrupt(count, &wakes)), must(libpool_on_interrupt(nullptr, nullptr));
    ready.open();
    return sleepUntilInterrupted();
  });
  ready.wait();
  libpool_future_cancel(first.future, 1);
  libpool_shutdown_now(rig, nullptr, nullptr);
  rig.drain();
  CHECK(wakes == 0);
}

TEST_CASE("Removing wake waits until it has returned", "[futures]") {
  struct Wake {
    Gate registered, entered, mayReturn;
  } wake;
  const bool removesItself = GENERATE(false, true);
  Rig rig;
  const Job& job = rig.run([&] {
    const auto linger = [](void* arg) {
      static_cast<Wake*>(arg)->entered.open();
      static_cast<Wake*>(arg)->mayReturn.wait();
    };
    must(libpool_on_interrupt(linger, &wake));
    wake.registered.open();
    wake.entered.wait();
    if (!removesItself) return 0;
    must(libpool_on_interrupt(nullptr, nullptr));
    return wake.mayReturn.isOpen() ? 0 : 1;
  });
  wake.registered.wait();
  const std::jthread interrupter([&] { libpool_future_cancel(job.future, 1); });
  wake.entered.wait();
  CHECK(libpool_future_get(job.future, 10 * kMoment, nullptr) == LIBPOOL_TIMEOUT);
  wake.mayReturn.open();
  CHECK(job.outcome() == LIBPOOL_OK);
}

TEST_CASE("on_done runs on the worker, after waiters are woken", "[futures]") {
  Gate waiterWoke;
  libpool_status_t reported = -1;
  bool onWorker = false;
  Rig rig;
  Job& job = rig.occupy({}, [] { return 1; });
  job.done = [&](libpool_status_t outcome) {
    waiterWoke.wait();
    reported = outcome;
    onWorker = job.ranHere();
  };
  REQUIRE(onDone(job.future, job.done) == LIBPOOL_OK);
  const std::jthread waiter = runUntilBlocked([&] { job.join() == LIBPOOL_FAILED ? waiterWoke.open() : void(); });
  job.gate.open();
  rig.destroy();
  CHECK(reported == LIBPOOL_FAILED);
  CHECK(onWorker);
}

TEST_CASE("on_done runs once, inside whichever call ends the task", "[futures]") {
  Rig rig({.core_threads = 1, .queue_capacity = 1, .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
  rig.occupy();
  Job& job = rig.submit();
  std::vector<libpool_status_t> reported;
  job.done = [&](libpool_status_t outcome) { reported.push_back(outcome); };
  must(onDone(job.future, job.done));
  SECTION("cancel") { libpool_future_cancel(job.future, 0); }
  SECTION("discard") { rig.submit(); }
  SECTION("shutdown_now") { libpool_shutdown_now(rig, nullptr, nullptr); }
  CHECK(reported == std::vector{job.poll()});
}

TEST_CASE("on_done for an ended task runs inside the registration", "[futures]") {
  Rig rig;
  Job& job = rig.submit();
  must(job.outcome());
  if (GENERATE(false, true)) rig.destroy();
  std::thread::id thread;
  job.done = [&](libpool_status_t) { thread = std::this_thread::get_id(); };
  CHECK(onDone(job.future, job.done) == LIBPOOL_OK);
  CHECK(thread == std::this_thread::get_id());
}

TEST_CASE("A second on_done is invalid, and a NULL one does not count", "[futures]") {
  std::atomic<int> calls = 0;
  Rig rig;
  Job& job = rig.occupy();
  job.done = [&](libpool_status_t) { ++calls; };
  if (GENERATE(false, true)) job.finish();
  CHECK(libpool_future_on_done(job.future, nullptr, nullptr) == LIBPOOL_INVALID);
  CHECK(onDone(job.future, job.done) == LIBPOOL_OK);
  CHECK(onDone(job.future, job.done) == LIBPOOL_INVALID);
  job.gate.open();
  rig.destroy();
  CHECK(onDone(job.future, job.done) == LIBPOOL_INVALID);
  CHECK(calls == 1);
}

TEST_CASE("on_done fires for a released future, and may release it", "[futures]") {
  std::atomic<int> calls = 0;
  Rig rig;
  rig.occupy();
  Job& job = rig.submit(jobWithResult(rig));
  job.done = [&](libpool_status_t) { job.future.reset(), ++calls; };
  must(onDone(job.future, job.done));
  if (GENERATE(false, true)) job.future.reset();
  rig.openGates();
  rig.destroy();
  CHECK(calls == 1);
  CHECK(job.resultDestroys == 1);
}

TEST_CASE("An empty group is finished", "[futures]") {
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  CHECK(libpool_group_wait(group, LIBPOOL_FOREVER) == LIBPOOL_OK);
  CHECK(nextId(group, LIBPOOL_FOREVER) == -LIBPOOL_EMPTY);
}

TEST_CASE("A group waits for its members in several pools, and for nothing else", "[futures]") {
  const Group group = makeGroup();
  Rig first({.core_threads = 2});
  Rig second;
  first.occupy();
  Job& inFirst = first.occupy({.group = group});
  Job& inSecond = second.occupy({.group = group});
  inFirst.finish();
  CHECK(libpool_group_wait(group, 0) == LIBPOOL_TIMEOUT);
  inSecond.gate.open();
  CHECK(libpool_group_wait(group, kHangNs) == LIBPOOL_OK);
}

TEST_CASE("A group keeps the first bad outcome that any member ever had", "[futures]") {
  const Group group = makeGroup();
  Rig rig;
  rig.occupy({.group = group}, [] { return 1; });
  libpool_future_cancel(rig.submit({.group = group}).future, 0);
  CHECK(libpool_group_wait(group, 0) == LIBPOOL_TIMEOUT);
  rig.openGates();
  CHECK(libpool_group_wait(group, kHangNs) == LIBPOOL_CANCELLED);
  rig.submit({.group = group});
  CHECK(libpool_group_wait(group, kHangNs) == LIBPOOL_CANCELLED);
}

TEST_CASE("A refused task never joins its group", "[futures]") {
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig({.max_threads = 1, .queue = LIBPOOL_QUEUE_HANDOFF});
  rig.occupy();
  CHECK(rig.offer(rig.job({.group = group})) == LIBPOOL_FULL);
  CHECK(libpool_group_wait(group, 0) == LIBPOOL_OK);
  CHECK(nextId(group, 0) == -LIBPOOL_EMPTY);
}

TEST_CASE("group_next gives members in the order they ended, however they ended", "[futures]") {
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig({.core_threads = 2, .queue_capacity = 1, .when_full = LIBPOOL_WHEN_FULL_DISCARD});
  Job& first = rig.occupy({.group = group});
  Job& second = rig.occupy({.group = group});
  const Job& queued = rig.submit({.group = group});
  must(rig.offerWithoutFuture(rig.job({.group = group})));
  libpool_future_cancel(queued.future, 0);
  second.gate.open();
  CHECK(Ids{nextId(group), nextId(group), nextId(group)} == Ids{3, 2, 1});
  first.gate.open();
  CHECK(Ids{nextId(group), nextId(group)} == Ids{0, -LIBPOOL_EMPTY});
}

TEST_CASE("Each member goes to one of several callers of group_next, and the rest learn it is empty", "[futures]") {
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig;
  rig.occupy({.group = group});
  for (int i = 1; i < 100; ++i) rig.submit({.group = group});
  std::atomic<int> sum = 0;
  std::vector<std::jthread> takers(3);
  for (std::jthread& taker : takers) {
    taker = runUntilBlocked([&] {
      for (int id = 0; id != -LIBPOOL_EMPTY; id = nextId(group, LIBPOOL_FOREVER)) sum += id;
    });
  }
  rig.openGates();
  takers.clear();
  CHECK(sum == 99 * 100 / 2);
}

TEST_CASE("group_next and group_fd need a collecting group", "[futures]") {
  const Group group = makeGroup();
  int descriptor = 0;
  CHECK(nextId(group) == -LIBPOOL_INVALID);
  CHECK(libpool_group_fd(group, &descriptor) == LIBPOOL_INVALID);
}

TEST_CASE("A group's descriptor is readable exactly while a member is ready", "[futures]") {
  const Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig;
  rig.submit({.group = group});
  rig.submit({.group = group});
  Job& last = rig.occupy({.group = group});
  int descriptor = -1;
  REQUIRE(libpool_group_fd(group, &descriptor) == LIBPOOL_OK);
  for (int id = 0; id < 2; ++id) {
    CHECK(isReadable(descriptor));
    CHECK(nextId(group, 0) == id);
  }
  CHECK_FALSE(isReadable(descriptor));
  last.gate.open();
  CHECK(isReadable(descriptor, kHangNs / LIBPOOL_MILLISECOND));
  CHECK(nextId(group, 0) == last.id);
  CHECK_FALSE(isReadable(descriptor));
}

TEST_CASE("A group has one descriptor, close-on-exec, which release closes", "[futures]") {
  Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig;
  if (GENERATE(false, true)) rig.occupy({.group = group});
  int descriptor = -1;
  int again = -2;
  must(libpool_group_fd(group, &descriptor));
  must(libpool_group_fd(group, &again));
  CHECK(again == descriptor);
  CHECK(fcntl(descriptor, F_GETFD) == FD_CLOEXEC);
  group.reset();
  CHECK(fcntl(descriptor, F_GETFD) == -1);
}

TEST_CASE("Cancelling a group cancels its members in every pool, and no other task", "[futures]") {
  const int interrupt = GENERATE(0, 1);
  const Group group = makeGroup();
  Rig first;
  Rig second;
  Job& running = first.occupy({.group = group}, libpool_interrupted);
  Job& outsider = second.occupy({}, libpool_interrupted);
  const Job& queuedOutsider = first.submit();
  const Job& queued = second.submit({.group = group});
  const Job& delayed = first.submit({.group = group, .delay_ns = kHour});
  libpool_group_cancel(group, interrupt);
  CHECK(queued.poll() == LIBPOOL_CANCELLED);
  CHECK(delayed.poll() == LIBPOOL_CANCELLED);
  CHECK(running.finish() == (interrupt == 1 ? LIBPOOL_CANCELLED : LIBPOOL_OK));
  CHECK(outsider.finish() == LIBPOOL_OK);
  CHECK(queuedOutsider.outcome() == LIBPOOL_OK);
  CHECK(libpool_group_wait(group, kHangNs) == LIBPOOL_CANCELLED);
}

TEST_CASE("A second group cancel can add the interrupt", "[futures]") {
  const Group group = makeGroup();
  Rig rig;
  Job& job = rig.occupy({.group = group}, libpool_interrupted);
  libpool_group_cancel(group, 0);
  libpool_group_cancel(group, 1);
  CHECK(job.finish() == LIBPOOL_CANCELLED);
}

TEST_CASE("A cancelled group refuses new members, which are not counted", "[futures]") {
  const Group group = makeGroup();
  Rig rig;
  libpool_group_cancel(group, 0);
  CHECK(rig.offer(rig.job({.group = group})) == LIBPOOL_CANCELLED);
  CHECK(rig.offer(rig.job({.group = group, .delay_ns = kHour})) == LIBPOOL_CANCELLED);
  CHECK(rig.stats().accepted == 0);
  CHECK(rig.stats().rejected == 0);
}

TEST_CASE("Releasing a group neither waits nor cancels, and frees what it collected", "[futures]") {
  Group group = makeGroup(LIBPOOL_GROUP_COLLECT);
  Rig rig;
  Job& collected = jobWithResult(rig, {.group = group});
  must(rig.offerWithoutFuture(collected));
  rig.occupy({.group = group});
  Job& queued = jobWithResult(rig, {.group = group});
  must(rig.offerWithoutFuture(queued));
  CHECK(collected.resultDestroys == 0);
  group.reset();
  rig.openGates();
  rig.destroy();
  CHECK(collected.resultDestroys == 1);
  CHECK(queued.resultDestroys == 1);
}

}  // namespace
}  // namespace contract
