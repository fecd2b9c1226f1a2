// Calls back into a pool from each of its callbacks.
#include <optional>
#include <set>

#include "rig.h"

namespace contract {
namespace {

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

TEST_CASE("Every callback may call every function of its pool", "[reentry]") {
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
