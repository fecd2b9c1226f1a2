/* Retries with back-off, a deadline for each request, and a heartbeat, all on one pool.
 *
 * A retry is a delayed task, so it holds no thread while it waits. Each attempt gets what is left of its request's
 * deadline as timeout_ns, which covers the back-off, the queue and the run. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <libpool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MAX_ATTEMPTS = 4 };
#define FIRST_BACK_OFF (20 * LIBPOOL_MILLISECOND)
#define HEARTBEAT_PERIOD (100 * LIBPOOL_MILLISECOND)

/* Only one attempt of a request exists at a time, so it needs no lock. */
struct request {
  const char* name;
  int64_t deadline;
  int refusals;       /* the pretend server refuses this many attempts, */
  int64_t latency_ns; /* and takes this long to answer the next */
  int attempts;
};

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * LIBPOOL_SECOND + time.tv_nsec;
}

/* Put the real call here. If it blocks on a socket, have libpool_on_interrupt shut the socket down. */
static int call_server(void* arg, void** result) {
  (void)result;
  const struct request* request = arg;
  if (request->attempts <= request->refusals) return ECONNREFUSED;
  return libpool_sleep(request->latency_ns) == LIBPOOL_OK ? 0 : EINTR;
}

static void report_end(const struct request* request, libpool_status_t outcome) {
  printf("%s: %s on attempt %d\n", request->name, libpool_status_name(outcome), request->attempts);
}

static void start_attempt(libpool_t* pool, libpool_group_t* group, struct request* request, int64_t delay_ns) {
  libpool_task_t task = LIBPOOL_TASK_INIT;
  task.call = call_server;
  task.arg = request;
  task.group = group;
  task.delay_ns = delay_ns;
  task.timeout_ns = request->deadline - now();
  request->attempts++;
  /* A timeout_ns of 0 would mean no deadline at all. */
  const libpool_status_t status = task.timeout_ns > 0 ? libpool_submit_task(pool, &task, NULL) : LIBPOOL_EXPIRED;
  if (status != LIBPOOL_OK) report_end(request, status);
}

static void retry_or_finish(libpool_t* pool, libpool_group_t* group, libpool_future_t* attempt) {
  struct request* request = libpool_future_arg(attempt);
  const libpool_status_t outcome = libpool_future_get(attempt, 0, NULL);
  if (outcome != LIBPOOL_FAILED || request->attempts == MAX_ATTEMPTS) {
    report_end(request, outcome);
    return;
  }
  const int64_t back_off = FIRST_BACK_OFF << (request->attempts - 1); /* add jitter if many clients share a server */
  printf("%s: %s, retrying in %d ms\n", request->name, strerror(libpool_future_error(attempt)),
         (int)(back_off / LIBPOOL_MILLISECOND));
  start_attempt(pool, group, request, back_off);
}

static void heartbeat(void* arg) {
  (void)arg;
  puts("heartbeat");
}

int main(void) {
  struct request requests[] = {
      {.name = "flaky", .deadline = now() + 60 * LIBPOOL_SECOND, .refusals = 2},
      {.name = "down", .deadline = now() + 60 * LIBPOOL_SECOND, .refusals = MAX_ATTEMPTS},
      {.name = "stuck", .deadline = now() + 350 * LIBPOOL_MILLISECOND, .latency_ns = LIBPOOL_FOREVER},
  };
  libpool_t* pool;
  libpool_group_t* group;
  /* The heartbeat needs a free worker like any task, so leave it one. */
  if (libpool_create_fixed(4, &pool) != LIBPOOL_OK ||
      libpool_group_create(LIBPOOL_GROUP_COLLECT, &group) != LIBPOOL_OK ||
      libpool_schedule(pool, heartbeat, NULL, 0, HEARTBEAT_PERIOD, NULL) != LIBPOOL_OK) {
    fputs("retries: cannot set up the pool\n", stderr);
    return 1;
  }

  for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) start_attempt(pool, group, &requests[i], 0);
  libpool_future_t* attempt;
  while (libpool_group_next(group, LIBPOOL_FOREVER, &attempt) == LIBPOOL_OK) {
    retry_or_finish(pool, group, attempt);
    libpool_future_release(attempt);
  }

  libpool_group_release(group);
  libpool_destroy(pool); /* also ends the heartbeat */
  return 0;
}
