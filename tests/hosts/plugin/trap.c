#include "trap.h"

#include <stdlib.h>

#include "escapes.h"

const escape_t escapes[kEscapeCount] = {
    {"std::exception", throw_exception, false},
    {"throw int", throw_int, false},
    {"pthread_exit", exit_thread, true},
    {"pthread_cancel", cancel_thread, true},
};

static const char* const site_names[kSiteCount] = {
    "run",        "body",         "destroy_arg",  "destroy_result",  "on_done",        "reclaim",
    "wake",       "spawn_thread", "join_thread",  "on_worker_start", "on_worker_exit", "before_task",
    "after_task", "on_full",      "on_terminated"};

static struct {
  site_t site;
  const escape_t* escape;
  int nth;
} trap;
static atomic_int counts[kSiteCount];

void set_trap(site_t site, const escape_t* escape, int nth) {
  describe_case("%s in call %d of %s", escape->name, nth, site_names[site]);
  trap.site = site;
  trap.escape = escape;
  trap.nth = nth;
  for (int i = 0; i < kSiteCount; ++i) counts[i] = 0;
}

void pass(site_t site) {
  if (++counts[site] == trap.nth && site == trap.site) trap.escape->leave();
}

int passes(site_t site) { return counts[site]; }

#define HOOK(name, site)            \
  static void name(void* context) { \
    (void)context;                  \
    pass(site);                     \
  }
HOOK(on_worker_start, kOnWorkerStart)
HOOK(on_worker_exit, kOnWorkerExit)
HOOK(on_terminated, kOnTerminated)

static void before_task(void* context, void* arg) {
  (void)context, (void)arg;
  pass(kBeforeTask);
}

static void after_task(void* context, void* arg, libpool_status_t outcome, int error, const char* message) {
  (void)context, (void)arg, (void)outcome, (void)error, (void)message;
  pass(kAfterTask);
}

static uint32_t on_full(void* context, const libpool_task_t* task) {
  (void)context, (void)task;
  pass(kOnFull);
  return LIBPOOL_WHEN_FULL_CALLER_RUNS;
}

typedef struct {
  void (*function)(void* argument);
  void* argument;
  pthread_t thread;
} call_t;

static void* make_call(void* call) {
  const call_t* self = call;
  self->function(self->argument);
  return call;
}

static call_t* start_call(void (*function)(void* argument), void* argument) {
  call_t* call = malloc(sizeof *call);
  CHECK(call);
  *call = (call_t){.function = function, .argument = argument};
  call->thread = start_thread(make_call, call);
  return call;
}

static bool finish_call(call_t* call) {
  const bool returned = join_thread(call->thread) == call;
  free(call);
  return returned;
}

static int spawn_thread(void* context, libpool_run_fn entry, void* entry_arg, void** thread) {
  (void)context;
  pass(kSpawnThread);
  *thread = start_call(entry, entry_arg);
  return 0;
}

static void join_spawned(void* context, void* thread) {
  (void)context;
  finish_call(thread);
  pass(kJoinThread);
}

libpool_options_t trapped_options(bool own_threads) {
  return (libpool_options_t){.size = sizeof(libpool_options_t),
                             .core_threads = 2,
                             .queue_capacity = 2,
                             .spawn_thread = own_threads ? spawn_thread : NULL,
                             .join_thread = own_threads ? join_spawned : NULL,
                             .on_worker_start = on_worker_start,
                             .on_worker_exit = on_worker_exit,
                             .before_task = before_task,
                             .after_task = after_task,
                             .on_full = on_full,
                             .on_terminated = on_terminated};
}

bool on_host_thread(void (*call)(void* argument), void* argument) { return finish_call(start_call(call, argument)); }
