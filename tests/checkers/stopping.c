/* Correct programs whose tasks are cancelled, interrupted, discarded or reclaimed. */
#include "fixtures.h"

enum { kTasks = 10 };

static gate_t gate;
static libpool_t* pool;
static libpool_group_t* group;
static int* numbers[kTasks];
static signal_t helper_done;

static void destroy_unrun(void* number) { check_and_free(number, 1); }

/* Queues tasks of each kind behind a held worker, and lets a thread that knows nothing of them end them. */
static void end_queued_tasks_with(libpool_run_fn end, libpool_options_t options) {
  options.core_threads = 1;
  pool = start_pool(options);
  group = create_group(0);
  hold_worker(pool, &gate);
  helper_t ender;
  start_helper(&ender, end, NULL);
  for (int i = 0; i < kTasks; ++i) {
    libpool_task_t task = task_of(add_one, numbers[i] = new_number());
    task.destroy_arg = add_one;
    task.group = group;
    if (i % 2 == 1 && options.queue_capacity == 0) task.delay_ns = HOUR;
    CHECK_OK(libpool_submit_task(pool, &task, NULL));
  }
  resume_helper(&ender);
  const libpool_status_t outcome = libpool_group_wait(group, PATIENCE_NS);
  CHECK(outcome == LIBPOOL_CANCELLED || outcome == LIBPOOL_DISCARDED);
  for (int i = 0; i < kTasks; ++i) check_and_free(numbers[i], 2);
  join_thread(ender.thread);
  raise_signal(&gate.opened);
  libpool_group_release(group);
  libpool_destroy(pool);
}

static void cancel_group(void* unused) {
  (void)unused;
  libpool_group_cancel(group, 0);
}

CORRECT(group_cancel) { end_queued_tasks_with(cancel_group, (libpool_options_t){0}); }

static void reclaim(void* unused, const libpool_task_t* task) {
  (void)unused;
  task->destroy_arg(task->arg);
}

static void stop_pool(void* unused) {
  CHECK_EQUAL(libpool_shutdown_now(pool, reclaim, unused), kTasks);
  raise_signal(&helper_done);
}

CORRECT(shutdown_now) { end_queued_tasks_with(stop_pool, (libpool_options_t){0}); }

static void crowd_out(void* unused) {
  (void)unused;
  static signal_t ran;
  for (int i = 0; i < kTasks; ++i) CHECK_OK(libpool_execute(pool, raise_signal, &ran));
}

CORRECT(discard_oldest) {
  end_queued_tasks_with(crowd_out, (libpool_options_t){.queue = LIBPOOL_QUEUE_PRIORITY,
                                                       .queue_capacity = kTasks,
                                                       .when_full = LIBPOOL_WHEN_FULL_DISCARD_OLDEST});
}

/* With neither a future nor a group, a task is only a slot of the queue. */
CORRECT(shutdown_now_with_plain_tasks) {
  pool = start_pool((libpool_options_t){.core_threads = 1});
  hold_worker(pool, &gate);
  helper_t stopper;
  start_helper(&stopper, stop_pool, NULL);
  for (int i = 0; i < kTasks; ++i) {
    libpool_task_t task = task_of(add_one, new_number());
    task.destroy_arg = destroy_unrun;
    CHECK_OK(libpool_submit_task(pool, &task, NULL));
  }
  resume_helper(&stopper);
  AWAIT(times_raised(&helper_done) == 1);
  raise_signal(&gate.opened);
  join_thread(stopper.thread);
  libpool_destroy(pool);
}

CORRECT(cancel_of_a_queued_task) {
  pool = start_pool((libpool_options_t){.core_threads = 1});
  hold_worker(pool, &gate);
  libpool_task_t task = task_of(add_one, new_number());
  task.destroy_arg = destroy_unrun;
  libpool_future_t* future = submit(pool, task);
  CHECK_EQUAL(libpool_future_cancel(future, 0), 1);
  CHECK_EQUAL(outcome_of(future), LIBPOOL_CANCELLED);
  raise_signal(&gate.opened);
  libpool_destroy(pool);
}

/* The interrupter says why, and the task reads that once it is told. */
static int* reason;
static signal_t task_is_ready;

static void poll_for_interrupt(void* unused) {
  (void)unused;
  raise_signal(&task_is_ready);
  AWAIT(libpool_interrupted());
  check_and_free(reason, 1);
}

static void sleep_until_interrupt(void* unused) {
  (void)unused;
  raise_signal(&task_is_ready);
  CHECK_EQUAL(libpool_sleep(HOUR), LIBPOOL_INTERRUPTED);
  check_and_free(reason, 1);
}

static signal_t wakes;

static void wake_task(void* number) {
  add_one(number);
  raise_signal(&wakes);
}

static void wait_for_wake(void* unused) {
  (void)unused;
  const int earlier_wakes = times_raised(&wakes);
  int* number = new_number();
  CHECK_OK(libpool_on_interrupt(wake_task, number));
  raise_signal(&task_is_ready);
  AWAIT(times_raised(&wakes) > earlier_wakes);
  CHECK_OK(libpool_on_interrupt(NULL, NULL));
  check_and_free(number, 2);
  check_and_free(reason, 1);
}

static void interrupt_each_way(libpool_run_fn run) {
  enum { kByFuture, kByGroup, kByShutdown, kWays };
  pool = start_pool((libpool_options_t){.core_threads = 1});
  for (int way = 0; way < kWays; ++way) {
    libpool_task_t task = task_of(run, NULL);
    task.group = create_group(0);
    libpool_future_t* future = submit(pool, task);
    AWAIT(times_raised(&task_is_ready) > way);
    reason = new_number();
    if (way == kByFuture) libpool_future_cancel(future, 1);
    if (way == kByGroup) libpool_group_cancel(task.group, 1);
    if (way == kByShutdown) libpool_shutdown_now(pool, NULL, NULL);
    CHECK_EQUAL(outcome_of(future), LIBPOOL_CANCELLED);
    libpool_group_release(task.group);
  }
  libpool_destroy(pool);
}

CORRECT(interrupt_of_a_polling_task) { interrupt_each_way(poll_for_interrupt); }

CORRECT(interrupt_of_a_sleeping_task) { interrupt_each_way(sleep_until_interrupt); }

CORRECT(interrupt_with_a_wake) { interrupt_each_way(wait_for_wake); }

/* The task's end removes the wake, so destroy_arg may free what the wake used. */
static void leave_wake_in_place(void* number) {
  add_one(number);
  CHECK_OK(libpool_on_interrupt(wake_task, number));
  raise_signal(&task_is_ready);
  AWAIT(times_raised(&wakes) == 1);
}

static void destroy_woken(void* number) { check_and_free(number, 3); }

CORRECT(wake_left_in_place) {
  pool = start_pool((libpool_options_t){.core_threads = 1});
  libpool_task_t task = task_of(leave_wake_in_place, new_number());
  task.destroy_arg = destroy_woken;
  libpool_future_t* future = submit(pool, task);
  AWAIT(times_raised(&task_is_ready) == 1);
  libpool_future_cancel(future, 1);
  CHECK_EQUAL(outcome_of(future), LIBPOOL_CANCELLED);
  libpool_destroy(pool);
}
