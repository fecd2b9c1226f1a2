/* One script reaches every callback in every setting: on a worker, the timer thread, a submitter, a canceller. It is
 * run once for each call of each callback and each way of escaping from it. Whatever escapes, every accepted task
 * ends exactly once, the pool keeps its size, and it terminates. */
#include "trap.h"

enum { kMaxJobs = 40, kWorkers = 2 };

typedef struct {
  libpool_task_t task;
  libpool_status_t submitted; /* LIBPOOL_TIMEOUT if the submit did not return */
  libpool_future_t* future;
  gate_t gate;
  atomic_int runs;
  atomic_int disposals;
  atomic_int done_calls;
  bool has_on_done;
} job_t;

static libpool_t* pool;
static libpool_group_t* group;
static job_t jobs[kMaxJobs];
static int job_count;
static atomic_int results_made;
static atomic_int bodies_running;

static void run_plain(void* job) {
  ++((job_t*)job)->runs;
  pass(kRun);
}

static int make_result(void* job, void** result) {
  run_plain(job);
  ++results_made;
  *result = job;
  return 0;
}

static int fail_second_time(void* job, void** result) {
  (void)result;
  run_plain(job);
  return ((job_t*)job)->runs >= 2;
}

static void wake(void* unused) {
  (void)unused;
  pass(kWake);
}

static void hold_worker(void* job) {
  CHECK_OK(libpool_on_interrupt(wake, NULL));
  wait_at_gate(&((job_t*)job)->gate);
  run_plain(job);
}

static void destroy_arg(void* job) {
  ++((job_t*)job)->disposals;
  pass(kDestroyArg);
}

static void destroy_result(void* unused) {
  (void)unused;
  pass(kDestroyResult);
}

static void reclaim(void* unused, const libpool_task_t* task) {
  (void)unused;
  ++((job_t*)task->arg)->disposals;
  pass(kReclaim);
}

static void on_done(void* job, libpool_status_t outcome) {
  count_done(&((job_t*)job)->done_calls, outcome);
  pass(kOnDone);
}

static int body(void* unused, size_t begin, size_t end) {
  (void)unused, (void)begin, (void)end;
  ++bodies_running;
  pause_briefly();
  --bodies_running;
  pass(kBody);
  return 0;
}

static job_t* new_job(libpool_task_t task) {
  CHECK(job_count < kMaxJobs);
  job_t* job = &jobs[job_count++];
  *job = (job_t){.task = task, .submitted = LIBPOOL_TIMEOUT};
  job->task.size = sizeof task;
  job->task.arg = job;
  job->task.destroy_arg = destroy_arg;
  if (task.call == make_result) job->task.destroy_result = destroy_result;
  if (!task.run && !task.call) job->task.run = run_plain;
  return job;
}

static void submit_unobserved(void* argument) {
  job_t* job = argument;
  job->submitted = libpool_submit_task(pool, &job->task, NULL);
}

static void submit_observed(void* argument) {
  job_t* job = argument;
  job->submitted = libpool_submit_task(pool, &job->task, &job->future);
  if (job->submitted != LIBPOOL_OK) return;
  job->has_on_done = true;
  CHECK_OK(libpool_future_on_done(job->future, on_done, job));
}

static void start_unobserved(libpool_task_t task) { on_host_thread(submit_unobserved, new_job(task)); }

static job_t* start(libpool_task_t task) {
  job_t* job = new_job(task);
  on_host_thread(submit_observed, job);
  return job;
}

static bool has_ended(job_t* job) {
  return !job->future || libpool_future_get(job->future, 0, NULL) != LIBPOOL_TIMEOUT;
}

static void finish(job_t* job) { AWAIT(has_ended(job)); }

static void cancel(void* job) {
  if (((job_t*)job)->future) libpool_future_cancel(((job_t*)job)->future, 1);
}

static void release(void* job) { libpool_future_release(((job_t*)job)->future); }

static void help_child(void* job) {
  job_t* child = (job_t*)job + 1;
  submit_observed(child);
  if (child->future) libpool_future_get(child->future, LIBPOOL_FOREVER, NULL);
}

#define STEP(name, statement)      \
  static void name(void* unused) { \
    (void)unused;                  \
    statement;                     \
  }
STEP(prestart, libpool_prestart(pool))
STEP(loop, libpool_parallel_for(pool, 4, 1, body, NULL))
STEP(cancel_group, libpool_group_cancel(group, 1))
STEP(release_group, libpool_group_release(group))
STEP(shutdown_now, libpool_shutdown_now(pool, reclaim, NULL))
STEP(destroy, libpool_destroy(pool))

/* Takes one worker out of service. This is also the proof that the pool has kept its size. A hook may abort one try. */
static job_t* occupy_worker(libpool_group_t* member_of) {
  for (int tries = 0;; ++tries) {
    CHECK(tries < 2);
    job_t* job = start((libpool_task_t){.run = hold_worker, .group = member_of, .flags = LIBPOOL_TASK_NEVER_INLINE});
    /* After a failed thread start the pool is short of a worker until something asks for one. */
    if (stats_of(pool).thread_failures > 0 || stats_of(pool).threads < kWorkers) on_host_thread(prestart, NULL);
    AWAIT(job->gate.entered || has_ended(job));
    if (job->gate.entered) return job;
  }
}

static void wait_idle(void) { CHECK_OK(libpool_wait_idle(pool, PATIENCE_NS)); }

static void end_tasks_on_workers(void) {
  start_unobserved((libpool_task_t){0});
  start_unobserved((libpool_task_t){.call = make_result});
  wait_idle();
  finish(start((libpool_task_t){.call = make_result, .group = group}));
  finish(start((libpool_task_t){.call = fail_second_time, .delay_ns = 1000, .period_ns = 1000}));
  on_host_thread(loop, NULL);
  CHECK_EQUAL(bodies_running, 0);
  wait_idle();
}

static void end_task_on_its_waiter(void) {
  job_t* parent = new_job((libpool_task_t){.run = help_child});
  new_job((libpool_task_t){0});
  on_host_thread(submit_observed, parent);
  finish(parent);
}

static void end_tasks_on_other_threads(void) {
  start((libpool_task_t){.group = group});
  job_t* second = start((libpool_task_t){0});
  start((libpool_task_t){.call = make_result});
  start_unobserved((libpool_task_t){0});
  start((libpool_task_t){.when_full = LIBPOOL_WHEN_FULL_DISCARD});
  start((libpool_task_t){.when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST, .group = group});
  on_host_thread(cancel, second);
  finish(second);
  finish(start((libpool_task_t){.timeout_ns = 100000}));
  start((libpool_task_t){.group = group, .delay_ns = 3600 * LIBPOOL_SECOND});
  on_host_thread(cancel_group, NULL);
}

static void stop_with_tasks_waiting(void) {
  job_t* holders[kWorkers] = {occupy_worker(NULL), occupy_worker(NULL)};
  start_unobserved((libpool_task_t){0});
  start((libpool_task_t){0});
  start((libpool_task_t){.delay_ns = 3600 * LIBPOOL_SECOND});
  start((libpool_task_t){.delay_ns = 3600 * LIBPOOL_SECOND, .period_ns = 1000});
  on_host_thread(shutdown_now, NULL);
  for (int i = 0; i < kWorkers; ++i) holders[i]->gate.open = true;
  CHECK_OK(libpool_await_termination(pool, PATIENCE_NS));
}

static void check_accounts(void) {
  int disposals = 0;
  for (job_t* job = jobs; job < jobs + job_count; ++job) {
    CHECK(job->disposals <= 1);
    if (job->submitted != LIBPOOL_TIMEOUT) CHECK_EQUAL(job->disposals, job->submitted == LIBPOOL_OK);
    if (job->runs > 0) CHECK_EQUAL(job->disposals, 1);
    if (job->task.period_ns == 0) CHECK(job->runs <= 1);
    CHECK_EQUAL(job->done_calls, job->has_on_done);
    CHECK(has_ended(job));
    disposals += job->disposals;
  }
  const libpool_stats_t stats = stats_of(pool);
  CHECK_EQUAL(stats.accepted, disposals);
  CHECK_EQUAL(stats.succeeded + stats.failed + stats.cancelled + stats.discarded, stats.accepted);
  CHECK_EQUAL(stats.threads + stats.running + stats.queued + stats.delayed, 0);
  CHECK(libpool_group_wait(group, 0) != LIBPOOL_TIMEOUT);
  CHECK_EQUAL(passes(kBeforeTask), passes(kAfterTask));
  CHECK_EQUAL(passes(kOnWorkerStart), passes(kOnWorkerExit));
  CHECK_EQUAL(passes(kOnTerminated), 1);
}

static void run_script(site_t site, bool own_threads) {
  job_count = 0;
  results_made = 0;
  const libpool_options_t options = trapped_options(own_threads);
  pool = create_pool(&options);
  group = create_collecting_group();

  end_tasks_on_workers();
  job_t* first_holder = occupy_worker(group);
  end_task_on_its_waiter();
  job_t* second_holder = occupy_worker(NULL);
  end_tasks_on_other_threads();
  on_host_thread(cancel, second_holder);
  first_holder->gate.open = second_holder->gate.open = true;
  CHECK(libpool_group_wait(group, PATIENCE_NS) != LIBPOOL_TIMEOUT);
  wait_idle();
  stop_with_tasks_waiting();
  check_accounts();

  on_host_thread(destroy, NULL);
  if (site != kSpawnThread) CHECK_EQUAL(passes(kJoinThread), passes(kSpawnThread));
  for (int i = 0; i < job_count; ++i) on_host_thread(release, &jobs[i]);
  on_host_thread(release_group, NULL);
  CHECK_EQUAL(passes(kDestroyResult), results_made);
}

static void sweep(const escape_t* escape) {
  for (site_t site = 0; site < kSiteCount; ++site) {
    int nth = 0;
    do {
      set_trap(site, escape, ++nth);
      run_script(site, site == kSpawnThread || site == kJoinThread || nth % 2 == 0);
    } while (passes(site) >= nth);
    CHECK(nth > 1);
  }
}

EXPORTED void any_callback_may_throw(void) { sweep(&escapes[kThrowException]); }

EXPORTED void any_callback_may_exit_its_thread(void) { sweep(&escapes[kExitThread]); }

EXPORTED void any_callback_may_be_cancelled(void) { sweep(&escapes[kCancelThread]); }
