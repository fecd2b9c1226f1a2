/* Correct programs with copied arguments, stealing pools and joins. */
#include "fixtures.h"

enum { kDepth = 6, kRounds = 3 };

static libpool_t* start_stealing_pool(uint32_t threads) {
  return start_pool((libpool_options_t){.core_threads = threads, .queue = LIBPOOL_QUEUE_STEALING});
}

typedef struct {
  int* number;
  int values[60];
} small_parcel_t;

typedef struct {
  small_parcel_t head;
  int more[200];
} large_parcel_t;

static void work_on_parcel(void* copy) {
  small_parcel_t* parcel = copy;
  add_one(parcel->number);
  ++parcel->values[0];
}

static void free_parcel(void* copy) {
  const small_parcel_t* parcel = copy;
  CHECK_EQUAL(parcel->values[0], 1);
  check_and_free(parcel->number, 2);
}

/* Enough to use the queue's memory again. The one parcel is rewritten for each. */
static void submit_parcels(void* pool) {
  large_parcel_t parcel = {0};
  libpool_task_t task = task_of(work_on_parcel, &parcel);
  task.destroy_arg = free_parcel;
  for (int i = 0; i < 600; ++i) {
    parcel.head.number = new_number();
    task.arg_size = i % 10 == 0 ? sizeof parcel : sizeof parcel.head;
    CHECK_OK(libpool_submit_task(pool, &task, NULL));
  }
}

CORRECT(copies_from_outside) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 2});
  submit_parcels(pool);
  libpool_destroy(pool);
}

CORRECT(copies_in_a_stealing_pool) {
  libpool_t* pool = start_stealing_pool(3);
  CHECK_OK(libpool_execute(pool, submit_parcels, pool));
  submit_parcels(pool);
  libpool_destroy(pool);
}

CORRECT(result_in_the_copy) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 2});
  int value = 0;
  libpool_task_t task = task_of(add_one, &value);
  task.arg_size = sizeof value;
  for (; value < 200; ++value) {
    libpool_future_t* future = submit(pool, task);
    CHECK_OK(libpool_future_get(future, LIBPOOL_FOREVER, NULL));
    CHECK_EQUAL((*(int*)libpool_future_arg(future))++, value + 1);
    libpool_future_release(future);
  }
  libpool_destroy(pool);
}

static signal_t children_run;

static void run_child(void* number) {
  add_one(number);
  raise_signal(&children_run);
}

/* This worker stays busy, so the child must be stolen. */
static void submit_child_and_stay(void* slot) {
  const int before = times_raised(&children_run);
  *(int**)slot = new_number();
  CHECK_OK(libpool_execute(libpool_current(), run_child, *(int**)slot));
  AWAIT(times_raised(&children_run) > before);
}

CORRECT(stolen_task) {
  libpool_t* pool = start_stealing_pool(2);
  for (int round = 0; round < kRounds; ++round) {
    int* number;
    CHECK_OK(libpool_execute(pool, submit_child_and_stay, &number));
    CHECK_OK(libpool_wait_idle(pool, LIBPOOL_FOREVER));
    check_and_free(number, 2);
  }
  libpool_destroy(pool);
}

typedef struct {
  libpool_t* pool;
  int depth;
  int leaves;
} subtree_t;

static signal_t leaves_begun;

/* No thread can take all the leaves, and a thread that waits for a stolen half may have to help. */
static int count_subtree(void* argument) {
  subtree_t* tree = argument;
  if (tree->depth == 0) {
    raise_signal(&leaves_begun);
    AWAIT(times_raised(&leaves_begun) >= 3);
    tree->leaves = 1;
    return 0;
  }
  subtree_t halves[2] = {{tree->pool, tree->depth - 1, 0}, {tree->pool, tree->depth - 1, 0}};
  CHECK_OK(libpool_join(tree->pool, count_subtree, &halves[0], count_subtree, &halves[1]));
  tree->leaves = halves[0].leaves + halves[1].leaves;
  return 0;
}

static void count_trees(void* pool) {
  for (int round = 0; round < kRounds; ++round) {
    subtree_t tree = {pool, kDepth, 0};
    count_subtree(&tree);
    CHECK_EQUAL(tree.leaves, 1 << kDepth);
  }
}

CORRECT(join_from_the_host) {
  libpool_t* pool = start_pool((libpool_options_t){.core_threads = 2});
  count_trees(pool);
  libpool_destroy(pool);
}

CORRECT(join_in_a_task) {
  libpool_t* pool = start_stealing_pool(3);
  CHECK_OK(outcome_of(submit(pool, task_of(count_trees, pool))));
  libpool_destroy(pool);
}
