#include "scenarios/pool.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <array>
#include <utility>

#include "machine/scheduler.h"

namespace sim {
namespace {

Job& jobOf(void* arg) { return *static_cast<Job*>(arg); }
Pool& poolOf(void* context) { return *static_cast<Pool*>(context); }

int callJob(void* arg, void** result) {
  Job& job = jobOf(arg);
  CHECK(!job.running && !job.ended());
  CHECK(job.spec.period != 0 || job.runs() == 0);
  CHECK(now() - job.submitTime >= job.spec.delay);
  CHECK(!job.spec.future || job.future != nullptr || job.submitted.has_value());
  job.running = true;
  const absl::Cleanup stop = [&job] { job.running = false; };
  job.returned.reset();
  job.starts.push_back(now());
  job.thread = currentThread();
  job.data.write(kRan);
  if (job.spec.result) {
    CHECK_EQ(job.liveResults++, 0);
    *result = &job;
  }
  yield();
  job.returned = job.spec.body ? job.spec.body() : 0;
  return *job.returned;
}

void disposeJob(void* arg) {
  Job& job = jobOf(arg);
  CHECK(!job.running);
  yield();
  if (job.whenDisposed) job.whenDisposed();
  job.data.write(kDisposed);
  CHECK_EQ(++job.disposals, 1);
  job.pool->meddle();
}

void destroyResult(void* result) {
  Job& job = jobOf(result);
  CHECK(!job.running && job.data.read() != kSubmitted);
  CHECK_EQ(--job.liveResults, 0);
  job.pool->meddle();
}

libpool_task_t taskFor(Job& job) {
  const TaskSpec& spec = job.spec;
  libpool_task_t task = LIBPOOL_TASK_INIT;
  task.call = callJob;
  task.arg = &job;
  task.destroy_arg = disposeJob;
  task.destroy_result = spec.result ? destroyResult : nullptr;
  task.group = spec.group;
  task.delay_ns = spec.delay;
  task.period_ns = spec.period;
  task.timeout_ns = spec.timeout;
  task.block_timeout_ns = spec.blockTimeout;
  task.priority = spec.priority;
  task.repeat = spec.repeat;
  task.when_full = spec.whenFull;
  task.flags = spec.flags;
  return task;
}

bool discards(std::uint32_t whenFull) {
  return whenFull == LIBPOOL_WHEN_FULL_DISCARD || whenFull == LIBPOOL_WHEN_FULL_DISCARD_OLDEST;
}

int spawnThread(void* context, libpool_run_fn entry, void* entryArg, void** thread) {
  yield();
  poolOf(context).meddle();
  if (scheduler::refuses(Resource::kThread)) return 1;
  *thread = new ThreadId(spawn([=] { entry(entryArg); }));
  yield();
  return 0;
}

void joinThread(void* context, void* thread) {
  auto* id = static_cast<ThreadId*>(thread);
  join(*id);
  delete id;
  poolOf(context).meddle();
}

}  // namespace

// ---- Job ----

void Job::checkEndedAs(libpool_status_t reported) {
  CHECK(ended());
  CHECK_EQ(data.read(), kDisposed);
  CHECK_EQ(reported, outcome.value_or(reported));
  outcome = reported;
  if (pool->disrupted() && runs() == 0 && isOneOf(reported, {LIBPOOL_ABORTED, LIBPOOL_NO_THREAD})) return;
  if (spec.period != 0) {
    CHECK(reported != LIBPOOL_OK && (reported != LIBPOOL_NO_THREAD || pool->disrupted()));
  } else if (runs() == 0) {
    CHECK(isOneOf(reported, {LIBPOOL_CANCELLED, LIBPOOL_EXPIRED, LIBPOOL_DISCARDED}));
  } else if (!returned) {
    CHECK_EQ(reported, LIBPOOL_ABORTED);
  } else if (*returned == 0) {
    CHECK_EQ(reported, LIBPOOL_OK);
  } else {
    CHECK(isOneOf(reported, {LIBPOOL_FAILED, LIBPOOL_CANCELLED, LIBPOOL_EXPIRED}));
  }
  // Deadlines fire early if the timer thread is ended and cannot be replaced.
  if (reported == LIBPOOL_EXPIRED)
    CHECK(spec.timeout != 0 && (now() - submitTime >= spec.timeout || pool->disrupted()));
  if (reported == LIBPOOL_DISCARDED) CHECK(spec.delay <= 0 && spec.period == 0);
}

libpool_status_t Job::get(Nanos timeout) {
  const Nanos start = now();
  const libpool_status_t status = libpool_future_get(future, timeout, nullptr);
  if (status == LIBPOOL_TIMEOUT) {
    CHECK(now() - start >= timeout);
  } else if (status != LIBPOOL_DEADLOCK) {
    checkEndedAs(status);
  }
  return status;
}

bool Job::cancel(bool interrupt) {
  mayNotRun = true;
  const bool endedIt = libpool_future_cancel(future, interrupt) == 1;
  if (endedIt) {
    CHECK(spec.period != 0 || runs() == 0);
    CHECK_EQ(get(0), LIBPOOL_CANCELLED);
  }
  return endedIt;
}

void Job::onDone(std::function<void()> then) {
  whenDone = std::move(then);
  doneCallsDue = 1;
  const auto done = [](void* context, libpool_status_t reported) {
    Job& job = jobOf(context);
    job.checkEndedAs(reported);
    yield();
    if (job.whenDone) job.whenDone();
    CHECK_EQ(--job.doneCallsDue, 0);
    job.pool->meddle();
  };
  CHECK_EQ(libpool_future_on_done(future, done, this), LIBPOOL_OK);
}

void Job::release() { libpool_future_release(std::exchange(future, nullptr)); }

// ---- Pool ----

Pool::Pool(const PoolSpec& spec) : onFull_(spec.onFull), dropsAllowed_(discards(spec.whenFull)) {
  libpool_options_t options = LIBPOOL_OPTIONS_INIT;
  options.core_threads = spec.core;
  options.max_threads = spec.max;
  options.keep_alive_ns = spec.keepAlive;
  options.queue_capacity = spec.capacity;
  options.queue = spec.queue;
  options.when_full = spec.whenFull;
  options.flags = spec.flags;
  options.context = this;
  options.on_terminated = [](void* context) {
    Pool& pool = poolOf(context);
    for (const Job& job : pool.jobs_) CHECK(!job.running && (!job.accepted() || job.ended()));
    CHECK_EQ(pool.workersInsideHooks_ + pool.tasksInsideHooks_, 0);
    yield();
    if (pool.whenTerminated) pool.whenTerminated();
    CHECK_EQ(++pool.terminations_, 1);
    pool.meddle();
  };
  if (onFull_) {
    options.on_full = [](void* context, const libpool_task_t*) {
      yield();
      poolOf(context).meddle();
      return poolOf(context).onFull_();
    };
  }
  if (spec.onlyJobs && coinFlip()) addHooks(options);
  if (spec.mayUseFactory && random().oneIn(4)) {
    options.spawn_thread = spawnThread;
    options.join_thread = joinThread;
  }
  const libpool_status_t status = libpool_create(&options, &handle_);
  CHECK(status == LIBPOOL_OK ? handle_ != nullptr : status == LIBPOOL_NO_MEMORY && handle_ == nullptr);
  checkExhaustionIsReal(status);
}

void Pool::addHooks(libpool_options_t& options) {
  options.on_worker_start = [](void* context) {
    ++poolOf(context).workersInsideHooks_;
    yield();
    poolOf(context).meddle();
  };
  options.on_worker_exit = [](void* context) {
    yield();
    --poolOf(context).workersInsideHooks_;
    poolOf(context).meddle();
  };
  options.before_task = [](void* context, void*) {
    ++poolOf(context).tasksInsideHooks_;
    poolOf(context).meddle();
  };
  options.after_task = [](void* context, void* arg, libpool_status_t, int, const char*) {
    CHECK(!jobOf(arg).ended());
    --poolOf(context).tasksInsideHooks_;
    poolOf(context).meddle();
  };
}

Pool::~Pool() {
  if (handle_ == nullptr) return;
  if (!destroyed_) destroy();
  for (Job& job : jobs_) {
    if (job.future != nullptr) CHECK(job.get(0) != LIBPOOL_TIMEOUT);
    job.release();
    if (job.spec.group == nullptr) CHECK_EQ(job.liveResults, 0);
  }
}

void Pool::meddle() const {
  if (meddler_ && !freed_) meddler_();
}

void Pool::checkExhaustionIsReal(libpool_status_t status) const {
  CHECK(disrupted() || !isOneOf(status, {LIBPOOL_NO_MEMORY, LIBPOOL_NO_THREAD}));
}

Job& Pool::addJob(TaskSpec spec) {
  if (discards(spec.whenFull)) allowDrops();
  Job& job = jobs_.emplace_back();
  job.pool = this;
  job.mayNotRun = spec.delay > 0 || spec.period != 0 || spec.timeout != 0;
  job.spec = std::move(spec);
  job.submitTime = now();
  job.data.write(kSubmitted);
  return job;
}

Job& Pool::offer(TaskSpec spec) {
  Job& job = addJob(std::move(spec));
  const libpool_task_t task = taskFor(job);
  const libpool_status_t status = libpool_submit_task(handle_, &task, job.spec.future ? &job.future : nullptr);
  job.submitted = status;
  CHECK(status != LIBPOOL_INVALID);
  CHECK(status == LIBPOOL_OK || job.future == nullptr);
  checkExhaustionIsReal(status);
  return job;
}

Job& Pool::submit(TaskSpec spec, Site site) {
  Job& job = offer(std::move(spec));
  checkEqual(*job.submitted, LIBPOOL_OK, "the submit's status", site);
  return job;
}

void Pool::offerBatch(const TaskSpec& spec, int count) {
  std::vector<void*> args(count);
  for (void*& arg : args) arg = &addJob(spec);
  const libpool_task_t task = taskFor(jobOf(args.front()));
  std::size_t accepted = 0;
  const libpool_status_t status = libpool_submit_batch(handle_, &task, args.data(), args.size(), &accepted);
  CHECK((status == LIBPOOL_OK) == (accepted == args.size()));
  checkExhaustionIsReal(status);
  for (std::size_t i = 0; i < args.size(); ++i) jobOf(args[i]).submitted = i < accepted ? LIBPOOL_OK : status;
}

Job& Pool::occupyWorker(const bool& open) {
  Job& job = submit({.body = [&open] { return await([&open] { return open; }), 0; }, .future = true});
  await([&job] { return job.runs() == 1; });
  return job;
}

void Pool::parallelFor(std::size_t count) {
  constexpr std::size_t kMostIndices = 8;
  using Visits = std::array<Plain, kMostIndices>;
  Visits visits;
  for (Plain& visit : visits) visit.write(0);
  const auto body = [](void* arg, std::size_t begin, std::size_t end) {
    yield();
    for (std::size_t i = begin; i < end; ++i) {
      Plain& visit = static_cast<Visits*>(arg)->at(i);
      visit.write(visit.read() + 1);
    }
    return 0;
  };
  const libpool_status_t status = libpool_parallel_for(handle_, count, random().below(2), body, &visits);
  CHECK(isOneOf(status, {LIBPOOL_OK, LIBPOOL_SHUT_DOWN, LIBPOOL_NO_MEMORY}));
  checkExhaustionIsReal(status);
  for (std::size_t i = 0; i < kMostIndices; ++i) CHECK_EQ(visits[i].read(), status == LIBPOOL_OK && i < count);
}

libpool_status_t Pool::reconfigure(const std::function<void(libpool_options_t&)>& change) {
  libpool_options_t options = LIBPOOL_OPTIONS_INIT;
  CHECK_EQ(libpool_get_options(handle_, &options), LIBPOOL_OK);
  change(options);
  return libpool_reconfigure(handle_, &options);
}

void Pool::resize(std::uint32_t core, std::uint32_t max) {
  const auto change = [=](libpool_options_t& options) {
    options.core_threads = core;
    options.max_threads = max;
  };
  CHECK_EQ(reconfigure(change), LIBPOOL_OK);
}

std::vector<Job*> Pool::shutdownNow() {
  std::vector<Job*> reclaimed;
  const auto reclaim = [](void* context, const libpool_task_t* task) {
    static_cast<std::vector<Job*>*>(context)->push_back(&jobOf(task->arg));
    jobOf(task->arg).mayNotRun = true;
    task->destroy_arg(task->arg);
  };
  const std::size_t count = libpool_shutdown_now(handle_, reclaim, &reclaimed);
  CHECK_EQ(count, reclaimed.size());
  return reclaimed;
}

void Pool::awaitTermination() {
  CHECK_EQ(libpool_await_termination(handle_, LIBPOOL_FOREVER), LIBPOOL_OK);
  CHECK_EQ(terminations_, 1);
  for (Job& job : jobs_) {
    if (job.accepted()) CHECK_EQ(job.data.read(), kDisposed);
  }
}

void Pool::destroy() {
  destroyed_ = true;
  libpool_destroy(handle_);
  checkAllEnded();
}

void Pool::destroyFromInside() {
  destroyed_ = true;
  libpool_destroy(handle_);
}

void Pool::awaitSelfDestruction() {
  await([] { return liveThreads() == 1; });
  checkAllEnded();
}

void Pool::checkAllEnded() {
  freed_ = true;
  CHECK_EQ(terminations_, 1);
  for (Job& job : jobs_) {
    CHECK_EQ(job.disposals, job.accepted());
    CHECK_EQ(job.data.read(), job.accepted() ? kDisposed : kSubmitted);
    if (!job.accepted()) CHECK_EQ(job.runs(), 0);
    if (job.accepted() && !job.mayNotRun && !dropsAllowed_ && !disrupted()) CHECK_EQ(job.runs(), 1);
  }
}

libpool_stats_t Pool::stats() const {
  libpool_stats_t stats = LIBPOOL_STATS_INIT;
  CHECK_EQ(libpool_get_stats(handle_, &stats), LIBPOOL_OK);
  return stats;
}

libpool_stats_t Pool::settledStats() {
  settle();
  libpool_stats_t seen = LIBPOOL_STATS_INIT;
  runAlone([&] { seen = stats(); });
  const auto count = [this](bool (*matches)(const Job&)) { return std::count_if(jobs_.begin(), jobs_.end(), matches); };
  const std::uint64_t ended = seen.succeeded + seen.failed + seen.cancelled + seen.discarded;
  CHECK_EQ(seen.accepted, ended + seen.running + seen.queued + seen.delayed);
  CHECK_EQ(seen.accepted, count([](const Job& job) { return job.accepted(); }));
  CHECK_EQ(ended, count([](const Job& job) { return job.ended(); }));
  CHECK_EQ(seen.running, count([](const Job& job) { return job.running; }));
  CHECK_EQ(seen.succeeded, count([](const Job& job) { return job.returned == 0 && job.spec.period == 0; }));
  const bool awaitsRetriedStart =
      seen.threads == 0 && seen.thread_failures != 0 && seen.state == LIBPOOL_STATE_RUNNING &&
      count([](const Job& job) { return job.spec.delay > 0 || job.spec.period != 0 || job.spec.timeout != 0; }) != 0;
  if (seen.queued != 0 && !awaitsRetriedStart) CHECK(seen.threads != 0 && seen.running >= seen.threads);
  return seen;
}

void Pool::awaitJobs(Site site) {
  const auto over = [](const Job& job) { return (!job.accepted() || job.ended()) && job.doneCallsDue == 0; };
  await([&] { return std::all_of(jobs_.begin(), jobs_.end(), over); }, site);
}

// ---- The rest ----

Group::Group(std::uint32_t flags) {
  const libpool_status_t status = libpool_group_create(flags, &handle_);
  CHECK(status == LIBPOOL_OK ? handle_ != nullptr : status == LIBPOOL_NO_MEMORY && handle_ == nullptr);
  CHECK(status == LIBPOOL_OK || faultReached());
}

void inParallel(std::initializer_list<std::function<void()>> actions) {
  std::vector<ThreadId> threads;
  for (const std::function<void()>& action : actions) threads.push_back(spawn(action));
  for (const ThreadId thread : threads) join(thread);
}

int sleepUntilInterrupted() {
  CHECK_EQ(libpool_sleep(LIBPOOL_FOREVER), LIBPOOL_INTERRUPTED);
  CHECK(libpool_interrupted());
  return 1;
}

Body sleepFor(Nanos duration) {
  return [duration] { return libpool_sleep(duration) == LIBPOOL_OK ? 0 : 1; };
}

}  // namespace sim
