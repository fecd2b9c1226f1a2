/* Correct programs that hand data to tasks and take it back. */
#include <poll.h>
#include <stdlib.h>

#include "fixtures.h"

enum { kTasks = 20, kBurst = 12000, kIndices = 64 };

static int add_one_and_return(void* number, void** result) {
  add_one(number);
  *result = number;
  return 0;
}

CORRECT(future_get) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 2});
  for (int i = 0; i < kTasks; ++i) {
    libpool_future_t* future;
    void* result;
    CHECK_OK(libpool_submit(pool, add_one_and_return, new_number(), &future));
    /* Both ways to learn of the end: a wait, and a poll. */
    AWAIT(libpool_future_get(future, i % 2 ? LIBPOOL_FOREVER : 0, &result) == LIBPOOL_OK);
    check_and_free(result, 2);
    libpool_future_release(future);
  }
  libpool_destroy(pool);
}

static void read_result_and_release(void* future) {
  void* result;
  CHECK_OK(libpool_future_get(future, LIBPOOL_FOREVER, &result));
  CHECK_EQUAL(*(int*)result, 2);
  libpool_future_release(future);
}

static signal_t results_destroyed;

static void destroy_two(void* number) {
  check_and_free(number, 2);
  raise_signal(&results_destroyed);
}

CORRECT(last_release_destroys_the_result) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 1});
  libpool_task_t task = {.size = sizeof task, .call = add_one_and_return, .destroy_result = destroy_two};
  task.arg = new_number();
  libpool_future_t* future = submit(pool, task);
  helper_t reader;
  start_helper(&reader, read_result_and_release, libpool_future_retain(future));
  resume_helper(&reader);
  read_result_and_release(future);
  join_thread(reader.thread);

  /* Nobody waits for this one. */
  static gate_t gate;
  task.arg = new_number();
  future = submit(pool, task);
  hold_worker(pool, &gate);
  libpool_future_release(future);
  AWAIT(times_raised(&results_destroyed) == 2);
  raise_signal(&gate.opened);
  libpool_destroy(pool);
}

static int* task_number;
static signal_t done_calls;

static void check_both_numbers(void* context_number, libpool_status_t outcome) {
  CHECK_OK(outcome);
  check_and_free(context_number, 1);
  check_and_free(task_number, 2);
  raise_signal(&done_calls);
}

CORRECT(on_done_before_the_end) {
  static gate_t gate;
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 1});
  hold_worker(pool, &gate);
  libpool_future_t* future = submit(pool, task_of(add_one, task_number = new_number()));
  CHECK_OK(libpool_future_on_done(future, check_both_numbers, new_number()));
  raise_signal(&gate.opened);
  AWAIT(times_raised(&done_calls) == 1);
  libpool_future_release(future);
  libpool_destroy(pool);
}

CORRECT(on_done_after_the_end) {
  static gate_t gate;
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 1});
  libpool_future_t* future = submit(pool, task_of(add_one, task_number = new_number()));
  hold_worker(pool, &gate);
  CHECK_OK(libpool_future_on_done(future, check_both_numbers, new_number()));
  CHECK_EQUAL(times_raised(&done_calls), 1);
  raise_signal(&gate.opened);
  libpool_future_release(future);
  libpool_destroy(pool);
}

CORRECT(group_wait_for_a_batch) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 3});
  libpool_task_t task = task_of(add_one, NULL);
  task.destroy_arg = add_one;
  task.group = create_group(0);
  void* numbers[kTasks];
  for (int i = 0; i < kTasks; ++i) numbers[i] = new_number();
  size_t accepted;
  CHECK_OK(libpool_submit_batch(pool, &task, numbers, kTasks, &accepted));
  CHECK_OK(libpool_group_wait(task.group, LIBPOOL_FOREVER));
  for (int i = 0; i < kTasks; ++i) check_and_free(numbers[i], 3);
  libpool_group_release(task.group);
  libpool_destroy(pool);
}

static void collect_members(bool polls) {
  static gate_t gate;
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 1});
  libpool_task_t task = task_of(add_one, NULL);
  task.group = create_group(LIBPOOL_GROUP_COLLECT);
  hold_worker(pool, &gate);
  for (int i = 0; i < kTasks; ++i) {
    task.arg = new_number();
    CHECK_OK(libpool_submit_task(pool, &task, NULL));
  }
  struct pollfd request = {.events = POLLIN};
  if (polls) CHECK_OK(libpool_group_fd(task.group, &request.fd));
  raise_signal(&gate.opened);
  for (int i = 0; i < kTasks; ++i) {
    libpool_future_t* member;
    if (polls) CHECK_EQUAL(poll(&request, 1, -1), 1);
    CHECK_OK(libpool_group_next(task.group, polls ? 0 : LIBPOOL_FOREVER, &member));
    check_and_free(libpool_future_arg(member), 2);
    libpool_future_release(member);
  }
  libpool_group_release(task.group);
  libpool_destroy(pool);
}

CORRECT(group_next) { collect_members(false); }

CORRECT(group_descriptor) { collect_members(true); }

/* Enough to fill large blocks, which are then used again. */
CORRECT(wait_idle_after_bursts) {
  static gate_t gates[2];
  static int numbers[kBurst];
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 1});
  for (size_t round = 0; round < COUNT_OF(gates); ++round) {
    hold_worker(pool, &gates[round]);
    for (int i = 0; i < kBurst; ++i) {
      numbers[i] = 1;
      if (i % 4 == 0) libpool_future_release(submit(pool, task_of(add_one, &numbers[i])));
      if (i % 4 != 0) CHECK_OK(libpool_execute(pool, add_one, &numbers[i]));
    }
    raise_signal(&gates[round].opened);
    CHECK_OK(libpool_wait_idle(pool, LIBPOOL_FOREVER));
    for (int i = 0; i < kBurst; ++i) CHECK_EQUAL(numbers[i], 2);
  }
  libpool_destroy(pool);
}

static void fork_and_join(void* depth) {
  int* levels = depth;
  if (*levels == 0) return;
  int halves[2] = {*levels - 1, *levels - 1};
  libpool_future_t* futures[2];
  for (int i = 0; i < 2; ++i) futures[i] = submit(libpool_current(), task_of(fork_and_join, &halves[i]));
  for (int i = 0; i < 2; ++i) {
    CHECK_OK(libpool_future_get(futures[i], LIBPOOL_FOREVER, NULL));
    libpool_future_release(futures[i]);
  }
  *levels = halves[0] + halves[1] + 1;
}

CORRECT(nested_waits) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 3});
  int* depth = new_number();
  *depth = 6;
  CHECK_OK(outcome_of(submit(pool, task_of(fork_and_join, depth))));
  check_and_free(depth, 63);
  libpool_destroy(pool);
}

static signal_t ranges_begun;

/* No thread can take all the ranges. */
static int add_one_to_range(void* numbers, size_t begin, size_t end) {
  raise_signal(&ranges_begun);
  AWAIT(times_raised(&ranges_begun) >= 3);
  for (size_t i = begin; i < end; ++i) add_one((int*)numbers + i);
  return 0;
}

static void run_loops(void* pool) {
  int numbers[kIndices] = {0};
  for (int round = 1; round <= 3; ++round) {
    CHECK_OK(libpool_parallel_for(pool, kIndices, 1, add_one_to_range, numbers));
    for (int i = 0; i < kIndices; ++i) CHECK_EQUAL(numbers[i]++, 2 * round - 1);
  }
}

CORRECT(parallel_for) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 3});
  run_loops(pool);
  libpool_destroy(pool);
}

CORRECT(parallel_for_in_a_task) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 4});
  CHECK_OK(outcome_of(submit(pool, task_of(run_loops, pool))));
  libpool_destroy(pool);
}
