/* A half of a join that leaves without returning: either half, on either thread, in every way. */
#include "trap.h"

typedef struct {
  libpool_t* pool;
  const escape_t* escape;
  int escaping_half; /* 0 or 1 */
  bool apart;        /* a worker takes second */
  atomic_int begun;
  atomic_int over;
  libpool_status_t status;
} trial_t;

static int run_half(trial_t* trial, int half) {
  ++trial->begun;
  if (trial->apart) AWAIT(trial->begun == 2);
  /* The other half outlasts the escape, so a join that did not wait for it would show. */
  if (trial->apart && half != trial->escaping_half) {
    AWAIT(trial->over == 1);
    libpool_sleep(2 * LIBPOOL_MILLISECOND);
  }
  ++trial->over;
  if (half == trial->escaping_half) trial->escape->leave();
  return 0;
}

static int run_first(void* trial) { return run_half(trial, 0); }
static int run_second(void* trial) { return run_half(trial, 1); }

static void call_join(void* argument) {
  trial_t* trial = argument;
  trial->status = libpool_join(trial->pool, run_first, trial, run_second, trial);
}

/* Returns whether the join returned. */
static bool join_in_task(trial_t* trial) {
  const libpool_status_t outcome = outcome_of(submit(trial->pool, task_of(call_join, trial)));
  CHECK(outcome == LIBPOOL_OK || outcome == LIBPOOL_ABORTED);
  return outcome == LIBPOOL_OK;
}

static void check_trial(trial_t* trial, uint32_t queue, bool in_task) {
  const uint32_t workers = in_task ? 2 : 1;
  trial->pool =
      create_pool(&(libpool_options_t){.size = sizeof(libpool_options_t), .core_threads = workers, .queue = queue});
  gate_t gate = {.open = trial->apart};
  CHECK_OK(libpool_execute(trial->pool, wait_at_gate, &gate));
  AWAIT(gate.entered == 1);

  const bool returned = in_task ? join_in_task(trial) : on_host_thread(call_join, trial);
  const bool caller_escaped = trial->escaping_half == 0 || !trial->apart;
  CHECK_EQUAL(returned, !(trial->escape->ends_thread && caller_escaped));
  if (returned) CHECK_EQUAL(trial->status, LIBPOOL_ABORTED);
  /* A thread that is ending takes second back, and does not run it. */
  CHECK_EQUAL(trial->over, returned || trial->apart || trial->escaping_half == 1 ? 2 : 1);

  gate.open = true;
  CHECK_OK(libpool_wait_idle(trial->pool, PATIENCE_NS));
  CHECK_EQUAL(count_leaves(trial->pool, 100), 100);
  AWAIT(stats_of(trial->pool).threads == workers);
  libpool_destroy(trial->pool);
  CHECK_EQUAL(trial->begun, trial->over);
}

EXPORTED void either_half_of_a_join_may_escape(void) {
  for (const escape_t* escape = escapes; escape < escapes + kEscapeCount; ++escape) {
    for (unsigned bits = 0; bits < 16; ++bits) {
      trial_t trial = {.escape = escape, .escaping_half = (bits & 1) != 0, .apart = (bits & 2) != 0};
      const bool in_task = (bits & 4) != 0;
      const uint32_t queue = (bits & 8) != 0 ? LIBPOOL_QUEUE_STEALING : LIBPOOL_QUEUE_FIFO;
      describe_case("%s from half %d; apart %d, in a task %d, queue %u", escape->name, trial.escaping_half, trial.apart,
                    in_task, queue);
      check_trial(&trial, queue, in_task);
    }
  }
}
