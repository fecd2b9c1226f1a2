/* Correct programs with delayed and periodic tasks. */
#include <stdlib.h>

#include "fixtures.h"

enum { kRuns = 6, kPendingTimers = 5000 };

/* Starting the timer thread orders what came before it. */
static libpool_t* start_pool_and_timer(uint32_t threads) {
  static signal_t never;
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = threads});
  CHECK_OK(libpool_schedule(pool, raise_signal, &never, HOUR, 0, NULL));
  return pool;
}

CORRECT(delayed_task) {
  libpool_t* pool = start_pool_and_timer(2);
  libpool_future_t* future;
  int* number = new_number();
  CHECK_OK(libpool_schedule(pool, add_one, number, LIBPOOL_MILLISECOND, 0, &future));
  CHECK_OK(outcome_of(future));
  check_and_free(number, 2);
  libpool_destroy(pool);
}

CORRECT(moved_timer) {
  libpool_t* pool = start_pool_and_timer(2);
  libpool_future_t* future;
  int* number = new_number();
  CHECK_OK(libpool_schedule(pool, add_one, number, HOUR, 0, &future));
  CHECK_OK(libpool_future_reschedule(future, 2 * HOUR));
  CHECK_OK(libpool_future_reschedule(future, LIBPOOL_MILLISECOND));
  AWAIT(libpool_future_delay(future) == 0);
  CHECK_OK(outcome_of(future));
  check_and_free(number, 2);
  libpool_destroy(pool);
}

static int add_one_and_fail(void* number, void** result) {
  (void)result;
  add_one(number);
  return 1;
}

/* The failing member's thread ends the delayed one. */
CORRECT(fail_fast_group) {
  libpool_t* pool = start_pool_and_timer(2);
  libpool_task_t failing = {.size = sizeof failing, .call = add_one_and_fail, .arg = new_number()};
  failing.group = create_group(LIBPOOL_GROUP_FAIL_FAST);
  libpool_task_t delayed = task_of(add_one, new_number());
  delayed.destroy_arg = add_one;
  delayed.group = failing.group;
  delayed.delay_ns = HOUR;
  CHECK_OK(libpool_submit_task(pool, &delayed, NULL));
  CHECK_OK(libpool_submit_task(pool, &failing, NULL));
  CHECK_EQUAL(libpool_group_wait(failing.group, LIBPOOL_FOREVER), LIBPOOL_FAILED);
  check_and_free(failing.arg, 2);
  check_and_free(delayed.arg, 2);
  libpool_group_release(failing.group);
  libpool_destroy(pool);
}

static gate_t gates[kRuns];

/* Each run leaves its worker a gate to wait in, so the next run needs the other worker. */
static int count_run(void* number, void** result) {
  (void)result;
  const int run = *(int*)number - 1;
  if (run < kRuns - 1) CHECK_OK(libpool_execute(libpool_current(), wait_at_gate, &gates[run + 1]));
  add_one(number); /* after the submit, which would order it */
  return run == kRuns - 1;
}

CORRECT(periodic_task_on_changing_workers) {
  libpool_t* pool = start_pool_and_timer(2);
  hold_worker(pool, &gates[0]);
  int* number = new_number();
  const libpool_task_t task = {.size = sizeof task, .call = count_run, .arg = number, .period_ns = 1000};
  libpool_future_t* future = submit(pool, task);
  for (int run = 1; run < kRuns; ++run) {
    AWAIT(times_raised(&gates[run].entered) == 1);
    raise_signal(&gates[run - 1].opened);
  }
  CHECK_EQUAL(outcome_of(future), LIBPOOL_FAILED);
  check_and_free(number, 1 + kRuns);
  raise_signal(&gates[kRuns - 1].opened);
  libpool_destroy(pool);
}

static signal_t ticks;

static void tick(void* number) {
  add_one(number);
  raise_signal(&ticks);
}

static void free_after_tick(void* number) { check_and_free(number, 2); }

CORRECT(periodic_task_cancelled_between_runs) {
  libpool_t* pool = start_pool_and_timer(1);
  libpool_task_t task = task_of(tick, new_number());
  task.destroy_arg = free_after_tick;
  task.period_ns = HOUR;
  libpool_future_t* future = submit(pool, task);
  AWAIT(times_raised(&ticks) == 1 && stats_of(pool).delayed == 2);
  libpool_future_cancel(future, 0);
  CHECK_EQUAL(outcome_of(future), LIBPOOL_CANCELLED);
  libpool_destroy(pool);
}

CORRECT(expiry_in_the_queue) {
  static gate_t gate;
  libpool_t* pool = start_pool_and_timer(1);
  hold_worker(pool, &gate);
  libpool_task_t task = task_of(add_one, new_number());
  task.destroy_arg = add_one;
  task.timeout_ns = 200 * LIBPOOL_MILLISECOND;
  CHECK_EQUAL(outcome_of(submit(pool, task)), LIBPOOL_EXPIRED);
  check_and_free(task.arg, 2);
  raise_signal(&gate.opened);
  libpool_destroy(pool);
}

static libpool_t* volatile live_pool;

/* Only the pool's blocks point to the arguments. */
CORRECT(exit_with_pending_tasks) {
  static gate_t gate;
  live_pool = start_pool((libpool_options_t){.core_threads = 1});
  hold_worker(live_pool, &gate);
  for (int i = 0; i < kPendingTimers; ++i) {
    CHECK_OK(libpool_schedule(live_pool, free, new_number(), HOUR, 0, NULL));
    CHECK_OK(libpool_execute(live_pool, free, new_number()));
  }
}
