// Hooks, the pool's threads, and calls back into the pool from every callback.
#include <pthread.h>

#include <array>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>

#include "rig.h"

namespace contract {
namespace {

using Words = std::vector<std::string>;

std::string ownName() {
  std::array<char, 16> name = {};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

std::string nameOfNextWorker(Rig& rig) {
  std::string name;
  rig.inTask([&] { return name = ownName(), 0; });
  return name;
}

size_t stackSizeOfWorker(uint64_t requested) {
  Rig rig({.core_threads = 1, .stack_size = requested});
  size_t size = 0;
  rig.inTask([&] {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &size);
    return pthread_attr_destroy(&attributes);
  });
  return size;
}

TEST_CASE("Callbacks come in order, on the worker's thread", "[callbacks]") {
  Words log;
  std::set<std::thread::id> threads;
  const auto note = [&](const char* word) {
    return [&, word](auto&&...) { log.emplace_back(word), threads.insert(std::this_thread::get_id()); };
  };
  Rig rig({.core_threads = 1}, {.workerStart = note("start"),
                                .workerExit = note("exit"),
                                .before = note("before"),
                                .after = note("after"),
                                .terminated = note("terminated")});
  Job& job = rig.heldJob({}, [&] { return note("run")(), 0; });
  job.cleanup = note("destroy_arg");
  job.done = note("done");
  must(onDone(rig.submit(job).future, job.done));
  libpool_shutdown(rig);
  job.gate.open();
  REQUIRE(libpool_await_termination(rig, kHangNs) == LIBPOOL_OK);
  CHECK(log == Words{"start", "before", "run", "after", "destroy_arg", "done", "exit", "terminated"});
  CHECK(threads == std::set{job.thread.load()});
}

TEST_CASE("after_task gets the outcome, the error and the message", "[callbacks]") {
  Words log;
  Rig rig({.core_threads = 1}, {.after = [&](Job& job, libpool_status_t outcome, int error, const char* message) {
            log.push_back(std::to_string(job.id) + libpool_status_name(outcome) + std::to_string(error) + message);
          }});
  const bool withFutures = GENERATE(false, true);
  const Body bodies[] = {[] { return 0; }, [] { return 7; }, []() -> int { throw std::runtime_error("why"); }};
  for (const Body& body : bodies)
    must(withFutures ? rig.offer(rig.job({}, body)) : rig.offerWithoutFuture(rig.job({}, body)));
  Job& interrupted = rig.occupy({}, libpool_interrupted);
  libpool_future_cancel(interrupted.future, 1);
  rig.drain();
  CHECK(log == Words{"0LIBPOOL_OK0", "1LIBPOOL_FAILED7", "2LIBPOOL_ABORTED0why", "3LIBPOOL_CANCELLED1"});
}

TEST_CASE("Task hooks surround inline runs, and skip tasks that never run", "[callbacks]") {
  Ids before;
  Ids after;
  Rig rig({.core_threads = 1, .queue_capacity = 1},
          {.before = [&](Job& job) { before.push_back(job.id); },
           .after = [&](Job& job, auto...) { after.push_back(job.ranHere() ? job.id : -1); }});
  rig.occupy({}, [&] { return rig.submit().join(); });
  const Job& queued = rig.submit();
  rig.submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD});
  rig.submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS});
  libpool_future_cancel(queued.future, 0);
  rig.drain();
  CHECK(before == Ids{0, 3, 4});
  CHECK(after == Ids{3, 4, 0});
}

TEST_CASE("Every spawned thread starts, exits and is joined by the time destroy returns", "[callbacks]") {
  std::atomic<int> spawns = 0;
  std::atomic<int> joins = 0;
  std::atomic<int> starts = 0;
  std::atomic<int> exits = 0;
  Rig rig({.max_threads = 3, .keep_alive_ns = 1}, {.spawn = [&] { return ++spawns, true; },
                                                   .join = [&] { ++joins; },
                                                   .workerStart = [&] { ++starts; },
                                                   .workerExit = [&] { ++exits; }});
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 3; ++i) rig.occupy();
    rig.drain();
    REQUIRE(eventually([&] { return rig.stats().threads == 0; }));
  }
  CHECK(joins > 0);  // threads that left do not pile up until destroy
  rig.destroy();
  CHECK(spawns >= 60);
  CHECK(Ids{joins, starts, exits} == Ids(3, spawns));
}

TEST_CASE("The timer thread comes from spawn_thread, has no hooks and is not counted", "[callbacks]") {
  std::atomic<int> spawns = 0;
  std::atomic<int> joins = 0;
  std::atomic<int> starts = 0;
  Rig rig({.core_threads = 1},
          {.spawn = [&] { return ++spawns, true; }, .join = [&] { ++joins; }, .workerStart = [&] { ++starts; }});
  rig.occupy();
  CHECK(spawns == 1);
  rig.submit({.delay_ns = kHour});
  rig.submit({.delay_ns = kHour / 2});
  CHECK(rig.stats().largest_threads == 1);
  rig.openGates();
  rig.destroy();
  CHECK(Ids{spawns, joins, starts} == Ids{2, 2, 1});
}

TEST_CASE("With no worker and none to be had, a submit gives NO_THREAD whatever when_full says", "[callbacks]") {
  const uint32_t policy = eachPolicy();
  const uint32_t queue = eachQueue();
  std::atomic<bool> available = false;
  Rig rig({.core_threads = GENERATE(0U, 1U), .max_threads = 2, .queue = queue, .when_full = policy},
          {.spawn = [&] { return available.load(); }});
  CHECK(rig.offer(rig.job()) == LIBPOOL_NO_THREAD);
  const libpool_stats_t stats = rig.stats();
  CHECK(stats.thread_failures == 1);
  CHECK(stats.rejected == 1);
  CHECK(stats.accepted + stats.threads + stats.largest_threads + stats.queued + stats.running == 0);
  available = true;
  CHECK(rig.submit().outcome() == LIBPOOL_OK);
}

TEST_CASE("When a thread cannot start, the next step of admission applies", "[callbacks]") {
  std::atomic<int> spawns = 0;
  Rig rig({.core_threads = 2, .max_threads = 3, .queue_capacity = 1}, {.spawn = [&] { return ++spawns == 1; }});
  rig.occupy();
  const Job& queued = rig.submit();
  CHECK(rig.offer(rig.job()) == LIBPOOL_FULL);
  CHECK(rig.submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS}).ranHere());
  CHECK(rig.stats().thread_failures == 3);
  rig.openGates();
  CHECK(queued.outcome() == LIBPOOL_OK);
}

TEST_CASE("Without threads prestart and schedule fail, and parallel_for works alone", "[callbacks]") {
  Rig rig({.core_threads = 2}, {.spawn = [] { return false; }});
  CHECK(libpool_prestart(rig) == LIBPOOL_NO_THREAD);
  CHECK(rig.offer(rig.job({.delay_ns = kHour})) == LIBPOOL_NO_THREAD);
  CHECK(rig.offer(rig.job({.timeout_ns = kHour})) == LIBPOOL_NO_THREAD);
  size_t covered = 0;
  CHECK(parallelFor(rig, 9, 1, [&](size_t begin, size_t end) { return covered += end - begin, 0; }) == LIBPOOL_OK);
  CHECK(covered == 9);
}

TEST_CASE("A task that falls due when no worker can start ends as NO_THREAD", "[callbacks]") {
  std::atomic<int> spawns = 0;
  Rig rig({.max_threads = 1}, {.spawn = [&] { return ++spawns == 1; }});
  CHECK(rig.submit({.delay_ns = kMoment}).outcome() == LIBPOOL_NO_THREAD);
  CHECK(rig.stats().failed == 1);
  CHECK(isBalanced(rig.stats()));
}

TEST_CASE("A task queued behind a thread start that then fails is not stranded", "[callbacks]") {
  Gate spawning;
  Gate mayFail;
  Rig rig({.core_threads = 1}, {.spawn = [&] { return spawning.open(), mayFail.wait(), false; }});
  const auto fateOf = [&](Job& job) { return rig.offer(job) == LIBPOOL_OK ? job.outcome() : LIBPOOL_NO_THREAD; };
  std::array<libpool_status_t, 2> fates = {};
  std::jthread first([&] { fates[0] = fateOf(rig.job()); });
  spawning.wait();
  std::jthread second = runUntilBlocked([&] { fates[1] = fateOf(rig.job()); });
  mayFail.open();
  first.join();
  second.join();
  CHECK(fates[0] == LIBPOOL_NO_THREAD);
  CHECK(fates[1] == LIBPOOL_NO_THREAD);
  CHECK(isBalanced(rig.stats()));
}

TEST_CASE("Threads are named after the pool and numbered", "[callbacks]") {
  std::string name = "io%s";
  Rig named({.core_threads = 2, .name = name.c_str()});
  name = "gone";
  CHECK(nameOfNextWorker(named) == "io%s-1");
  CHECK(nameOfNextWorker(named) == "io%s-2");
  Rig unnamed;
  CHECK(nameOfNextWorker(unnamed) == "pool-1");
}

TEST_CASE("A long name is cut to keep the number", "[callbacks]") {
  Rig rig({.core_threads = 10, .name = "abcdefghijklmnopqrstuvwxyz"});
  CHECK(nameOfNextWorker(rig) == "abcdefghijklm-1");
  for (int i = 2; i < 10; ++i) rig.occupy();
  CHECK(nameOfNextWorker(rig) == "abcdefghijkl-10");
}

TEST_CASE("A worker has at least the stack size asked for", "[callbacks]") {
  for (const uint64_t size : {1, (256 << 10) + 1, 24 << 20}) CHECK(stackSizeOfWorker(size) >= size);
}

TEST_CASE("The default stack is the system's, but at least 1 MiB", "[callbacks]") {
  pthread_attr_t original;
  pthread_attr_t changed;
  REQUIRE(pthread_getattr_default_np(&original) == 0);
  pthread_attr_init(&changed);
  for (const size_t systems : {128 << 10, 20 << 20}) {
    pthread_attr_setstacksize(&changed, systems);
    pthread_setattr_default_np(&changed);
    CHECK(stackSizeOfWorker(0) >= std::max<size_t>(systems, 1 << 20));
  }
  pthread_setattr_default_np(&original);
  pthread_attr_destroy(&changed);
  pthread_attr_destroy(&original);
}

TEST_CASE("A stack size that cannot be had gives NO_THREAD", "[callbacks]") {
  Rig rig({.core_threads = 1, .stack_size = SIZE_MAX / 2});
  if (sizeof(size_t) < 8) return;  // 2 GiB may well be had
  CHECK(rig.offer(rig.job()) == LIBPOOL_NO_THREAD);
}

TEST_CASE("A worker takes the lowest free index, and keeps it through its hooks", "[callbacks]") {
  Gate mayExit;
  std::atomic<int> exiting = -1;
  std::atomic<int> starting = -1;
  Rig rig({.max_threads = 4, .keep_alive_ns = 1, .queue = LIBPOOL_QUEUE_HANDOFF},
          {.workerStart = [&] { starting = libpool_worker_index(); },
           .workerExit = [&] { exiting = libpool_worker_index(), mayExit.wait(); }});
  const auto indexOfNewWorker = [&] { return rig.occupy(), starting.load(); };
  CHECK(indexOfNewWorker() == 0);
  Job& middle = rig.occupy({}, libpool_worker_index);
  CHECK(indexOfNewWorker() == 2);
  middle.finish();
  CHECK(libpool_future_error(middle.future) == 1);
  CHECK(eventually([&] { return exiting == 1; }));
  CHECK(indexOfNewWorker() == 3);
  mayExit.open();
  must(reconfigure(rig, [](auto& options) { options.max_threads = 5; }));
  CHECK(eventually([&] { return rig.inTask(libpool_worker_index) == 1; }));
}

// One callback calls one function of the pool, once.
class Reentry {
 public:
  using Action = bool (*)(Rig&);  // whether the function answered as it should

  explicit Reentry(Action action) : action_(action) {}

  Rig& start(Hooks hooks = {}, libpool_options_t options = {.core_threads = 1, .queue_capacity = 1}) {
    hooks.terminated = [this, hook = hooks.terminated] {
      if (hook) hook();
      terminated_.open();
    };
    if (hooks.spawn) {
      hooks.spawn = [this, hook = hooks.spawn] { return ++unjoinedThreads_, hook(); };
      hooks.join = [this, hook = hooks.join] {
        if (hook) hook();
        --unjoinedThreads_;
      };
    }
    return rig_.emplace(options, std::move(hooks));
  }

  // Calls on the pool must not overlap its destroy, so another thread first waits for the test's calls to return.
  void fire() {
    if (fired_.exchange(true)) return;
    if (action_ == destroy && std::this_thread::get_id() != testThread_) callsReturned_.wait();
    answeredWell_ = action_(*rig_);
    returned_.open();
  }

  auto callback() {
    return [this](auto&&...) { fire(); };
  }

  // A queued job behind a held one, whose destroy_arg fires.
  Job& startWithWaitingJob(libpool_task_t task = {}) {
    start().occupy();
    Job& job = rig_->job(task);
    job.cleanup = callback();
    return rig_->submit(job);
  }

  bool finish() {
    callsReturned_.open();
    returned_.wait();
    rig_->openGates();
    if (action_ == destroy) rig_->disown();
    rig_->destroy();
    terminated_.wait();
    CHECK(eventually([&] { return unjoinedThreads_ == 0; }));  // the hooks must outlive the last join
    rig_.reset();
    return answeredWell_;
  }

  static bool destroy(Rig& rig) { return libpool_destroy(rig), true; }

  const Group group = makeGroup();

 private:
  const Action action_;
  const std::thread::id testThread_ = std::this_thread::get_id();
  std::atomic<bool> fired_ = false;
  std::atomic<int> unjoinedThreads_ = 0;
  bool answeredWell_ = false;
  Gate callsReturned_;
  Gate returned_;
  Gate terminated_;
  std::optional<Rig> rig_;
};

void fireWithoutTask(void* reentry) { static_cast<Reentry*>(reentry)->fire(); }

bool isOneOf(libpool_status_t status, const std::set<libpool_status_t>& allowed) { return allowed.contains(status); }

const std::pair<const char*, Reentry::Action> kActions[] = {
    {"get_stats", [](Rig& rig) { return rig.stats().state <= LIBPOOL_STATE_TERMINATED; }},
    {"submit",
     [](Rig& rig) {
       return isOneOf(rig.offer(rig.job()), {LIBPOOL_OK, LIBPOOL_FULL, LIBPOOL_SHUT_DOWN});
     }},
    {"schedule",
     [](Rig& rig) {
       return isOneOf(rig.offer(rig.job({.delay_ns = 1})), {LIBPOOL_OK, LIBPOOL_SHUT_DOWN});
     }},
    {"prestart",
     [](Rig& rig) {
       return isOneOf(libpool_prestart(rig), {LIBPOOL_OK, LIBPOOL_SHUT_DOWN});
     }},
    {"parallel_for",
     [](Rig& rig) {
       return isOneOf(parallelFor(rig, 8, 1, [](size_t, size_t) { return 0; }), {LIBPOOL_OK, LIBPOOL_SHUT_DOWN});
     }},
    {"reconfigure",
     [](Rig& rig) {
       return reconfigure(rig, [](auto& options) { options.core_threads = ++options.max_threads; }) == 0;
     }},
    {"wait_idle", [](Rig& rig) { return libpool_wait_idle(rig, kHangNs) == LIBPOOL_DEADLOCK; }},
    {"await_termination", [](Rig& rig) { return libpool_await_termination(rig, kHangNs) == LIBPOOL_DEADLOCK; }},
    {"shutdown", [](Rig& rig) { return libpool_shutdown(rig), rig.stats().state != LIBPOOL_STATE_RUNNING; }},
    {"shutdown_now",
     [](Rig& rig) { return libpool_shutdown_now(rig, nullptr, nullptr), rig.stats().state >= LIBPOOL_STATE_STOP; }},
    {"destroy", Reentry::destroy},
};

struct Site {
  const char* name;
  void (*provoke)(Reentry&);  // its last call on the pool causes the callback
  bool insideDestroy = false;
};

void offerJobWith(Rig& rig, std::function<void()> Job::*slot, Reentry& reentry, libpool_task_t task = {}) {
  Job& job = rig.job(task);
  job.returnsItself = slot == &Job::resultCleanup;
  job.*slot = reentry.callback();
  must(rig.offerWithoutFuture(job));
}

Rig& startFull(Reentry& reentry, Hooks hooks = {}) {
  Rig& rig = reentry.start(std::move(hooks));
  rig.occupy();
  rig.submit();
  return rig;
}

void registerDone(Job& job, Reentry& reentry) {
  job.done = reentry.callback();
  must(onDone(job.future, job.done));
}

Job& startWithWake(Reentry& reentry, libpool_task_t task = {}) {
  Gate registered;
  Job& job = reentry.start().submit(task, [&] {
    must(libpool_on_interrupt(fireWithoutTask, &reentry));
    registered.open();
    return sleepUntilInterrupted();
  });
  registered.wait();
  return job;
}

const Site kSites[] = {
    {"a plain task", [](Reentry& r) { must(libpool_execute(r.start(), fireWithoutTask, &r)); }},
    {"a periodic task", [](Reentry& r) { must(libpool_schedule(r.start(), fireWithoutTask, &r, 0, kHour, nullptr)); }},
    {"a task run by its submitter",
     [](Reentry& r) {
       startFull(r).submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS}, [&] { return r.fire(), 0; });
     }},
    {"a nested task",
     [](Reentry& r) {
       Rig& rig = r.start();
       rig.run([&] { return rig.run([&] { return r.fire(), 0; }).join(); });
     }},
    {"a parallel_for body",
     [](Reentry& r) { must(parallelFor(startFull(r), 4, 1, [&](size_t, size_t) { return r.fire(), 0; })); }},
    {"destroy_arg after a run", [](Reentry& r) { offerJobWith(r.start(), &Job::cleanup, r); }},
    {"destroy_result after a run", [](Reentry& r) { offerJobWith(r.start(), &Job::resultCleanup, r); }},
    {"destroy_arg in a discard",
     [](Reentry& r) { offerJobWith(startFull(r), &Job::cleanup, r, {.when_full = LIBPOOL_WHEN_FULL_DISCARD}); }},
    {"destroy_arg in discard-oldest",
     [](Reentry& r) { r.startWithWaitingJob().rig->submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST}); }},
    {"destroy_arg in cancel", [](Reentry& r) { libpool_future_cancel(r.startWithWaitingJob().future, 0); }},
    {"destroy_arg in group_cancel",
     [](Reentry& r) { r.startWithWaitingJob({.group = r.group}), libpool_group_cancel(r.group, 0); }},
    {"destroy_arg at expiry", [](Reentry& r) { r.startWithWaitingJob({.timeout_ns = 1}); }},
    {"destroy_arg in shutdown",
     [](Reentry& r) { libpool_shutdown(*r.startWithWaitingJob({.delay_ns = kHour, .period_ns = kHour}).rig); }},
    {"destroy_arg in shutdown_now",
     [](Reentry& r) { libpool_shutdown_now(*r.startWithWaitingJob().rig, nullptr, nullptr); }},
    {"destroy_arg in destroy",
     [](Reentry& r) {
       Rig& rig = *r.startWithWaitingJob({.delay_ns = kHour}).rig;
       rig.openGates();
       rig.destroy();
     },
     true},
    {"reclaim",
     [](Reentry& r) {
       const auto reclaim = [](void*, const libpool_task_t* task) { task->destroy_arg(task->arg); };
       libpool_shutdown_now(*r.startWithWaitingJob().rig, reclaim, nullptr);
     }},
    {"on_done after a run",
     [](Reentry& r) {
       Job& job = r.start().occupy();
       registerDone(job, r);
       job.gate.open();
     }},
    {"on_done in cancel",
     [](Reentry& r) {
       Job& job = r.start().submit({.delay_ns = kHour});
       registerDone(job, r);
       libpool_future_cancel(job.future, 0);
     }},
    {"wake in cancel", [](Reentry& r) { libpool_future_cancel(startWithWake(r).future, 1); }},
    {"wake in shutdown_now", [](Reentry& r) { libpool_shutdown_now(*startWithWake(r).rig, nullptr, nullptr); }},
    {"before_task", [](Reentry& r) { r.start({.before = r.callback()}).submit(); }},
    {"after_task", [](Reentry& r) { r.start({.after = r.callback()}).submit(); }},
    {"on_worker_start", [](Reentry& r) { r.start({.workerStart = r.callback()}).submit(); }},
    {"on_worker_exit after a time-out",
     [](Reentry& r) { r.start({.workerExit = r.callback()}, {.max_threads = 1, .keep_alive_ns = 1}).submit(); }},
    {"on_worker_exit after shutdown",
     [](Reentry& r) { libpool_shutdown(*r.start({.workerExit = r.callback()}).submit().rig); }},
    {"on_full",
     [](Reentry& r) {
       Rig& rig = startFull(r, {.full = [&](auto&) { return r.fire(), 0U; }});
       rig.offer(rig.job());
     }},
    {"spawn_thread",
     [](Reentry& r) {
       Rig& rig = r.start({.spawn = [&] { return r.fire(), true; }});
       rig.offer(rig.job());
     }},
    {"join_thread",
     [](Reentry& r) { r.start({.spawn = [] { return true; }, .join = r.callback()}).submit().rig->destroy(); }, true},
    {"on_terminated in shutdown", [](Reentry& r) { libpool_shutdown(r.start({.terminated = r.callback()})); }},
    {"on_terminated on a worker",
     [](Reentry& r) {
       Job& job = r.start({.terminated = r.callback()}).occupy();
       libpool_shutdown(*job.rig);
       job.gate.open();
     }},
    {"on_terminated in destroy", [](Reentry& r) { r.start({.terminated = r.callback()}).destroy(); }, true},
};

TEST_CASE("Every callback may call every function of its pool", "[callbacks]") {
  for (const Site& site : kSites) {
    for (const auto& [name, action] : kActions) {
      if (site.insideDestroy && action == Reentry::destroy) continue;
      INFO(name << " from " << site.name);
      Reentry reentry(action);
      site.provoke(reentry);
      CHECK(reentry.finish());
    }
  }
}

}  // namespace
}  // namespace contract
