/* A live pool neither delays nor crashes process exit. Each case ends a child process. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fixtures.h"

enum { kRepeats = 10, kExitCode = 42, kExiters = 3 };

static busy_pool_t busy;

static void block_forever(void* started) {
  increment(started);
  libpool_sleep(LIBPOOL_FOREVER);
}

static void start_live_pools(void) {
  start_busy_pool(&busy);
  static atomic_int started;
  libpool_t* stuck = create_fixed_pool(1);
  CHECK_OK(libpool_execute(stuck, block_forever, &started));
  CHECK_OK(libpool_execute(stuck, block_forever, &started));
  CHECK_OK(libpool_schedule(stuck, block_forever, &started, 3600 * LIBPOOL_SECOND, 0, NULL));
  CHECK_OK(libpool_prestart(create_fixed_pool(2)));
  AWAIT(started == 1);
}

static void check_exits(void (*body)(void)) {
  for (int i = 0; i < kRepeats; ++i) check_exit_code(start_child(body), kExitCode);
}

static void check_current(void* pool) { CHECK(libpool_current() == pool); }

static ssize_t check_pools_still_work(void* cookie, const char* bytes, size_t size) {
  (void)cookie;
  (void)bytes;
  (void)size;
  await_progress(&busy);
  CHECK_OK(outcome_of(submit(busy.pool, task_of(check_current, busy.pool))));
  use_every_feature();
  _exit(kExitCode);
}

/* exit() flushes streams after the last destructor of the last library. Staying there turns a race of microseconds
 * between destructors and workers into a certainty. */
static void exit_slowly(void) {
  start_live_pools();
  FILE* stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = check_pools_still_work});
  CHECK(stream && fputc('x', stream) == 'x');
  exit(EXIT_FAILURE);
}

EXPORTED void exit_with_pools_running_past_destructors(void) { check_exits(exit_slowly); }

static void exit_now(void* unused) {
  (void)unused;
  exit(kExitCode);
}

static void exit_from_main(void) {
  start_live_pools();
  exit_now(NULL);
}

static void exit_from_task(void) {
  start_live_pools();
  outcome_of(submit(busy.pool, task_of(exit_now, NULL)));
}

static void* exit_at_gate(void* gate) {
  wait_at_gate(gate);
  exit(kExitCode);
}

static void exit_from_several_threads(void) {
  start_live_pools();
  static gate_t gate;
  for (int i = 0; i < kExiters; ++i) start_thread(exit_at_gate, &gate);
  AWAIT(gate.entered == kExiters);
  gate.open = true;
  exit_at_gate(&gate);
}

static void stop_pool(void) { stop_busy_pool(&busy); }

static void exit_with_destroy_in_handler(void) {
  CHECK_EQUAL(atexit(stop_pool), 0);
  exit_from_main();
}

EXPORTED void exit_with_live_pools(void) {
  check_exits(exit_from_main);
  check_exits(exit_from_task);
  check_exits(exit_from_several_threads);
  check_exits(exit_with_destroy_in_handler);
}
