/* Every call that blocks, under signals and under pthread_cancel. */
#include <signal.h>

#include "fixtures.h"

/* One worker held at a gate, and a full queue behind it. */
typedef struct {
  libpool_t* pool;
  libpool_group_t* group;
  libpool_future_t* future;
  gate_t gate;
  atomic_int ran;
} blocked_t;

static void block(blocked_t* blocked) {
  blocked->pool =
      create_pool(&(libpool_options_t){.size = sizeof(libpool_options_t), .core_threads = 1, .queue_capacity = 1});
  blocked->group = create_collecting_group();
  libpool_task_t task = task_of(wait_at_gate, &blocked->gate);
  task.group = blocked->group;
  blocked->future = submit(blocked->pool, task);
  CHECK_OK(libpool_execute(blocked->pool, increment, &blocked->ran));
}

static void unblock_and_free(blocked_t* blocked) {
  blocked->gate.open = true;
  libpool_destroy(blocked->pool);
  CHECK_OK(outcome_of(blocked->future));
  libpool_group_release(blocked->group);
  CHECK(blocked->ran >= 1);
}

static libpool_status_t future_get(blocked_t* blocked, int64_t timeout) {
  return libpool_future_get(blocked->future, timeout, NULL);
}

static libpool_status_t group_wait(blocked_t* blocked, int64_t timeout) {
  return libpool_group_wait(blocked->group, timeout);
}

static libpool_status_t group_next(blocked_t* blocked, int64_t timeout) {
  libpool_future_t* member;
  const libpool_status_t status = libpool_group_next(blocked->group, timeout, &member);
  libpool_future_release(member);
  return status;
}

static libpool_status_t wait_idle(blocked_t* blocked, int64_t timeout) {
  return libpool_wait_idle(blocked->pool, timeout);
}

static libpool_status_t await_termination(blocked_t* blocked, int64_t timeout) {
  libpool_shutdown(blocked->pool);
  return libpool_await_termination(blocked->pool, timeout);
}

static libpool_status_t blocking_submit(blocked_t* blocked, int64_t timeout) {
  libpool_task_t task = task_of(increment, &blocked->ran);
  task.when_full = LIBPOOL_WHEN_FULL_BLOCK;
  task.block_timeout_ns = timeout;
  return libpool_submit_task(blocked->pool, &task, NULL);
}

static libpool_status_t destroy(blocked_t* blocked, int64_t timeout) {
  (void)timeout;
  libpool_destroy(blocked->pool);
  blocked->pool = NULL;
  return LIBPOOL_OK;
}

typedef struct {
  const char* name;
  libpool_status_t (*call)(blocked_t* blocked, int64_t timeout);
  bool has_timeout;
} wait_t;

static const wait_t waits[] = {
    {"future_get", future_get, true},
    {"group_wait", group_wait, true},
    {"group_next", group_next, true},
    {"wait_idle", wait_idle, true},
    {"await_termination", await_termination, true},
    {"blocking submit", blocking_submit, true},
    {"destroy", destroy, false},
};

typedef struct {
  const wait_t* wait;
  int64_t timeout;
  blocked_t blocked;
  pthread_t thread;
  atomic_bool started;
  atomic_bool returned;
} waiter_t;

static void* wait_and_check(void* argument) {
  waiter_t* waiter = argument;
  waiter->started = true;
  const int64_t start = now_ns();
  const libpool_status_t status = waiter->wait->call(&waiter->blocked, waiter->timeout);
  if (waiter->timeout == LIBPOOL_FOREVER) {
    CHECK_OK(status);
    CHECK(waiter->blocked.gate.open);
  } else {
    CHECK_EQUAL(status, LIBPOOL_TIMEOUT);
    CHECK(now_ns() - start >= waiter->timeout);
  }
  waiter->returned = true;
  pthread_testcancel();
  return NULL;
}

/* Disturbs the waiter until it times out, or for a while before letting it through. A wait that began its time-out
 * anew after each disturbance would never end. */
static void check_wait(const wait_t* wait, int64_t timeout, void (*disturb)(pthread_t), void* thread_result) {
  describe_case("%s, %s", wait->name, timeout == LIBPOOL_FOREVER ? "for ever" : "timed");
  waiter_t waiter = {.wait = wait, .timeout = timeout};
  block(&waiter.blocked);
  waiter.thread = start_thread(wait_and_check, &waiter);
  AWAIT(waiter.started);
  if (timeout == LIBPOOL_FOREVER) {
    for (int i = 0; i < 50; ++i) {
      pause_briefly();
      disturb(waiter.thread);
    }
    waiter.blocked.gate.open = true;
  }
  AWAIT((disturb(waiter.thread), waiter.returned));
  void* result = join_thread(waiter.thread);
  /* A timed wait may end before the first disturbance. */
  if (timeout == LIBPOOL_FOREVER) CHECK(result == thread_result);
  unblock_and_free(&waiter.blocked);
}

static void check_all_waits(void (*disturb)(pthread_t), void* thread_result) {
  for (size_t i = 0; i < COUNT_OF(waits); ++i) {
    check_wait(&waits[i], LIBPOOL_FOREVER, disturb, thread_result);
    if (waits[i].has_timeout) check_wait(&waits[i], 20 * LIBPOOL_MILLISECOND, disturb, thread_result);
  }
}

static atomic_int signals_handled;

static void count_signal(int signal_number) {
  (void)signal_number;
  ++signals_handled;
}

/* Without SA_RESTART, so that system calls fail with EINTR. */
static void install_handler(void) {
  CHECK_EQUAL(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL), 0);
}

static void send_signal(pthread_t thread) { pthread_kill(thread, SIGUSR1); }

static void send_cancel(pthread_t thread) { pthread_cancel(thread); }

EXPORTED void waits_survive_signals(void) {
  install_handler();
  check_all_waits(send_signal, NULL);
  CHECK(signals_handled > 0);
}

EXPORTED void waits_outlast_pthread_cancel(void) { check_all_waits(send_cancel, PTHREAD_CANCELED); }

static void note_thread(void* thread) { *(pthread_t*)thread = pthread_self(); }

static void sleep_in_full(void* unused) {
  (void)unused;
  const int64_t start = now_ns();
  CHECK_OK(libpool_sleep(20 * LIBPOOL_MILLISECOND));
  CHECK(now_ns() - start >= 20 * LIBPOOL_MILLISECOND);
  CHECK(!libpool_interrupted());
}

/* The signals reach the worker while it is idle and while it sleeps, and the timer thread before the task is due. */
EXPORTED void pool_threads_survive_signals(void) {
  install_handler();
  libpool_t* pool = create_fixed_pool(1);
  pthread_t threads[2];
  CHECK_OK(outcome_of(submit(pool, task_of(note_thread, &threads[0]))));
  libpool_task_t expiring = task_of(note_thread, &threads[1]);
  expiring.destroy_arg = note_thread;
  expiring.delay_ns = 3600 * LIBPOOL_SECOND;
  expiring.timeout_ns = LIBPOOL_MILLISECOND;
  libpool_future_t* keeps_timer_thread;
  CHECK_OK(libpool_schedule(pool, sleep_in_full, NULL, expiring.delay_ns, 0, &keeps_timer_thread));
  CHECK_EQUAL(outcome_of(submit(pool, expiring)), LIBPOOL_EXPIRED);

  const int64_t start = now_ns();
  libpool_future_t* sleeper;
  CHECK_OK(libpool_schedule(pool, sleep_in_full, NULL, 20 * LIBPOOL_MILLISECOND, 0, &sleeper));
  AWAIT((send_signal(threads[0]), send_signal(threads[1]),
         libpool_future_get(sleeper, 0, NULL) != LIBPOOL_TIMEOUT && signals_handled > 0));
  CHECK(now_ns() - start >= 40 * LIBPOOL_MILLISECOND);
  CHECK_OK(outcome_of(sleeper));
  CHECK_EQUAL(stats_of(pool).threads, 1);
  libpool_destroy(pool);
  CHECK_EQUAL(outcome_of(keeps_timer_thread), LIBPOOL_CANCELLED);
}

/* These read cgroup files, write and close the group's descriptor, print to stderr, sleep and join threads. */
static void* call_with_cancel_pending(void* finished) {
  pthread_cancel(pthread_self());
  CHECK(libpool_cpu_count() >= 1);
  use_every_feature();

  blocked_t blocked = {0};
  block(&blocked);
  int descriptor;
  CHECK_OK(libpool_group_fd(blocked.group, &descriptor));
  libpool_task_t task = task_of(run_throwing, NULL);
  task.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS;
  CHECK_OK(libpool_submit_task(blocked.pool, &task, NULL));
  task.when_full = LIBPOOL_WHEN_FULL_DISCARD;
  task.group = blocked.group;
  CHECK_OK(libpool_submit_task(blocked.pool, &task, NULL));
  CHECK_OK(group_next(&blocked, 0));
  CHECK_OK(libpool_sleep(LIBPOOL_MILLISECOND));
  unblock_and_free(&blocked);

  *(bool*)finished = true;
  pthread_testcancel();
  return NULL;
}

EXPORTED void no_call_is_a_cancellation_point(void) {
  bool finished = false;
  CHECK(join_thread(start_thread(call_with_cancel_pending, &finished)) == PTHREAD_CANCELED);
  CHECK(finished);
}
