/* Correct programs that use a pool's hooks, limits and life cycle. */
#include <stdlib.h>
#include <string.h>

#include "../hosts/plugin/escapes.h"
#include "fixtures.h"

enum { kWorkers = 3, kTasks = 30 };

static gate_t gate;
static libpool_t* pool;

/* Each worker has its own row, as libpool_worker_index allows. */
static int rows[kWorkers];

static void count_in_row(void* unused) {
  (void)unused;
  ++rows[libpool_worker_index()];
}

static void count_before_task(void* unused, void* arg) {
  (void)arg;
  count_in_row(unused);
}

static void count_after_task(void* unused, void* arg, libpool_status_t outcome, int error, const char* message) {
  CHECK(outcome == LIBPOOL_OK && error == 0 && message != NULL);
  count_before_task(unused, arg);
}

static void sum_rows(void* total) {
  for (int i = 0; i < kWorkers; ++i) *(int*)total += rows[i];
}

CORRECT(hooks_and_await_termination) {
  int* total = new_number();
  pool = start_pool((libpool_options_t){.core_threads = kWorkers,
                                        .context = total,
                                        .on_worker_start = count_in_row,
                                        .on_worker_exit = count_in_row,
                                        .before_task = count_before_task,
                                        .after_task = count_after_task,
                                        .on_terminated = sum_rows});
  for (int i = 0; i < kTasks; ++i) CHECK_OK(libpool_execute(pool, count_in_row, NULL));
  libpool_shutdown(pool);
  CHECK_OK(libpool_await_termination(pool, LIBPOOL_FOREVER));
  check_and_free(total, 1 + 2 * kWorkers + 3 * kTasks);
  libpool_destroy(pool);
}

static void run_on_one_worker_after_another(libpool_options_t options, libpool_run_fn run) {
  options.max_threads = 1;
  options.keep_alive_ns = 1;
  pool = start_pool(options);
  for (uint64_t i = 1; i <= kTasks; ++i) {
    CHECK_OK(libpool_execute(pool, run, &rows[0]));
    AWAIT(stats_of(pool).succeeded == i && stats_of(pool).threads == 0);
  }
  libpool_destroy(pool);
  CHECK_EQUAL(rows[0], kTasks);
}

CORRECT(worker_index_passes_to_a_new_worker) { run_on_one_worker_after_another((libpool_options_t){0}, count_in_row); }

CORRECT(serial_pool_with_changing_workers) {
  run_on_one_worker_after_another((libpool_options_t){.flags = LIBPOOL_POOL_SERIAL}, add_one);
}

static void submit_and_check(void* unused) {
  (void)unused;
  for (int i = 0; i < kTasks; i += 3) {
    int* numbers[3];
    libpool_future_t* futures[3];
    for (int j = 0; j < 3; ++j) futures[j] = submit(pool, task_of(add_one, numbers[j] = new_number()));
    for (int j = 0; j < 3; ++j) {
      CHECK_OK(outcome_of(futures[j]));
      check_and_free(numbers[j], 2);
    }
  }
}

static void reconfigure(void* unused) {
  (void)unused;
  for (uint32_t i = 0; i < kTasks; ++i) {
    libpool_options_t options = LIBPOOL_OPTIONS_INIT;
    CHECK_OK(libpool_get_options(pool, &options));
    CHECK(strcmp(options.name, "crowded") == 0);
    options.max_threads = 1 + i % kWorkers;
    CHECK_OK(libpool_reconfigure(pool, &options));
    CHECK(stats_of(pool).largest_threads <= kWorkers);
    pause_briefly();
  }
}

static void crowd_pool(uint32_t queue, uint32_t when_full) {
  pool = start_pool((libpool_options_t){.core_threads = 1,
                                        .queue = queue,
                                        .queue_capacity = queue == LIBPOOL_QUEUE_HANDOFF ? 0 : 1,
                                        .when_full = when_full,
                                        .name = "crowded"});
  const libpool_run_fn jobs[] = {submit_and_check, submit_and_check, submit_and_check, reconfigure, reconfigure};
  helper_t helpers[COUNT_OF(jobs)];
  for (size_t i = 0; i < COUNT_OF(jobs); ++i) start_helper(&helpers[i], jobs[i], NULL);
  for (size_t i = 0; i < COUNT_OF(jobs); ++i) resume_helper(&helpers[i]);
  for (size_t i = 0; i < COUNT_OF(jobs); ++i) join_thread(helpers[i].thread);
  libpool_destroy(pool);
}

CORRECT(blocked_submitters) {
  crowd_pool(LIBPOOL_QUEUE_FIFO, LIBPOOL_WHEN_FULL_BLOCK);
  crowd_pool(LIBPOOL_QUEUE_PRIORITY, LIBPOOL_WHEN_FULL_BLOCK);
  crowd_pool(LIBPOOL_QUEUE_HANDOFF, LIBPOOL_WHEN_FULL_BLOCK);
}

CORRECT(caller_runs) { crowd_pool(LIBPOOL_QUEUE_FIFO, LIBPOOL_WHEN_FULL_CALLER_RUNS); }

static void change_number_in_gate(void* number) {
  wait_at_gate(&gate);
  add_one(number);
}

static void submit_inline(void* number) {
  libpool_task_t task = task_of(change_number_in_gate, number);
  task.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS;
  CHECK_OK(libpool_submit_task(pool, &task, NULL));
}

/* Joining the workers does not cover a task that ran on another thread. */
CORRECT(destroy_waits_for_an_inline_task) {
  static gate_t workers_gate;
  pool = start_pool(
      (libpool_options_t){.core_threads = 1, .queue = LIBPOOL_QUEUE_HANDOFF, .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  hold_worker(pool, &workers_gate);
  int* number = new_number();
  helper_t submitter;
  start_helper(&submitter, submit_inline, number);
  resume_helper(&submitter);
  AWAIT(times_raised(&gate.entered) == 1);
  raise_signal(&gate.opened);
  raise_signal(&workers_gate.opened);
  libpool_destroy(pool);
  check_and_free(number, 2);
  join_thread(submitter.thread);
}

static void add_one_and_throw(void* number) {
  add_one(number);
  throw_exception();
}

static void add_one_and_exit(void* number) {
  add_one(number);
  pthread_exit(NULL);
}

CORRECT(aborted_tasks) {
  pool = start_pool((libpool_options_t){.core_threads = 2});
  for (int i = 0; i < 6; ++i) {
    int* number = new_number();
    libpool_future_t* future = submit(pool, task_of(i < 4 ? add_one_and_throw : add_one_and_exit, number));
    CHECK_EQUAL(libpool_future_get(future, PATIENCE_NS, NULL), LIBPOOL_ABORTED);
    CHECK(strcmp(libpool_future_message(future), i < 4 ? THROWN_MESSAGE : "") == 0);
    check_and_free(number, 2);
    libpool_future_release(future);
  }
  libpool_destroy(pool);
}

typedef struct {
  pthread_t thread;
  libpool_run_fn entry;
  void* entry_arg;
} own_thread_t;

static void* enter_pool(void* thread) {
  ((own_thread_t*)thread)->entry(((own_thread_t*)thread)->entry_arg);
  return NULL;
}

static int spawn_own_thread(void* unused, libpool_run_fn entry, void* entry_arg, void** handle) {
  (void)unused;
  own_thread_t* thread = malloc(sizeof *thread);
  CHECK(thread);
  *thread = (own_thread_t){.entry = entry, .entry_arg = entry_arg};
  thread->thread = start_thread(enter_pool, thread);
  *handle = thread;
  return 0;
}

static void join_own_thread(void* unused, void* thread) {
  (void)unused;
  join_thread(((own_thread_t*)thread)->thread);
  free(thread);
}

CORRECT(own_threads) {
  run_on_one_worker_after_another((libpool_options_t){.spawn_thread = spawn_own_thread, .join_thread = join_own_thread},
                                  count_in_row);
}

static _Thread_local volatile int own_count;

static void count_in_thread_local(void* unused) {
  (void)unused;
  ++own_count;
}

static void use_own_pool(void* finished) {
  libpool_t* own = start_pool((libpool_options_t){.core_threads = 1});
  CHECK_OK(libpool_execute(own, count_in_thread_local, NULL));
  libpool_destroy(own);
  raise_signal(finished);
}

/* glibc gives the second pool's worker the stack and the thread-locals of the first one's. */
CORRECT(unrelated_pools_one_after_the_other) {
  static signal_t finished;
  helper_t helpers[2];
  for (int i = 0; i < 2; ++i) start_helper(&helpers[i], use_own_pool, &finished);
  for (int i = 0; i < 2; ++i) {
    resume_helper(&helpers[i]);
    AWAIT(times_raised(&finished) == i + 1);
  }
  for (int i = 0; i < 2; ++i) join_thread(helpers[i].thread);
}

static signal_t terminations;

static void destroy_own_pool(void* number) {
  add_one(number);
  libpool_destroy(libpool_current());
}

static void note_termination(void* number) {
  check_and_free(number, 2);
  raise_signal(&terminations);
}

CORRECT(pool_destroys_itself) {
  int* number = new_number();
  pool =
      start_pool((libpool_options_t){.core_threads = kWorkers, .context = number, .on_terminated = note_termination});
  CHECK_OK(libpool_execute(pool, destroy_own_pool, number));
  AWAIT(times_raised(&terminations) == 1);
}
