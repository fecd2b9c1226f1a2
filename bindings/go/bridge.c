/* The callbacks that libpool is given, and the calls that pass them. A cleanup attribute here also runs when a Goexit
 * or a pthread_exit unwinds its frame. */
#include "bridge.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static int notify(lpgo_event_t event, void* handle) { return (int)lpgo_upcall(event, handle, 0, 0); }

/* ---- Plain functions ---- */

/* Tells the drop_func that directly follows a run_func that Go has released the handle, which saves an upcall. */
static __thread bool handle_released;

static int run_func(void* handle, void** result) {
  (void)result;
  int answer = notify(LPGO_RUN_FUNC, handle);
  handle_released = answer & LPGO_HANDLE_RELEASED;
  return answer & LPGO_FAILED;
}

static void drop_func(void* handle) {
  if (!handle_released) notify(LPGO_DROP_FUNC, handle);
  handle_released = false;
}

static const libpool_task_t func_task = {.size = sizeof(libpool_task_t), .call = run_func, .destroy_arg = drop_func};

libpool_status_t lpgo_execute(libpool_t* pool, uintptr_t handle) {
  libpool_task_t task = func_task;
  task.arg = (void*)handle;
  return libpool_submit_task(pool, &task, NULL);
}

libpool_status_t lpgo_execute_batch(libpool_t* pool, const uintptr_t* handles, size_t count, size_t* accepted) {
  return libpool_submit_batch(pool, &func_task, (void* const*)handles, count, accepted);
}

static void reclaim(void* list_handle, const libpool_task_t* task) {
  if (task->call == run_func) {
    lpgo_upcall(LPGO_RECLAIM_FUNC, list_handle, (uintptr_t)task->arg, 0);
  } else if (task->destroy_arg != NULL) {
    task->destroy_arg(task->arg); /* C code submitted it */
  }
}

size_t lpgo_shutdown_now(libpool_t* pool, uintptr_t list_handle) {
  return libpool_shutdown_now(pool, reclaim, (void*)list_handle);
}

/* ---- Tasks with a context and an outcome ---- */

static void interrupt_task(void* handle) { notify(LPGO_INTERRUPT_TASK, handle); }

static int run_task(void* handle, void** result) {
  (void)result;
  libpool_on_interrupt(interrupt_task, handle);
  return notify(LPGO_RUN_TASK, handle);
}

static void end_task(void* handle, libpool_status_t outcome) {
  libpool_future_release((libpool_future_t*)lpgo_upcall(LPGO_END_TASK, handle, (uintptr_t)outcome, 0));
}

typedef struct {
  libpool_future_t** future;
  void* handle;
  bool returned;
} submission_t;

/* Go hears of every submit: from its status if it returned a refusal, and otherwise from end_task. */
static void conclude(const submission_t* submission) {
  if (*submission->future != NULL) {
    libpool_future_on_done(*submission->future, end_task, submission->handle);
  } else if (!submission->returned) {
    end_task(submission->handle, LIBPOOL_ABORTED);
  }
}

libpool_status_t lpgo_submit(libpool_t* pool, lpgo_task_options_t options, libpool_group_t* group, uintptr_t handle,
                             libpool_future_t** future) {
  /* A cleanup, because a task or a hook that runs inside the submit may call Goexit. */
  __attribute__((cleanup(conclude))) submission_t submission = {future, (void*)handle, false};
  const libpool_task_t task = {.size = sizeof task,
                               .call = run_task,
                               .arg = submission.handle,
                               .group = group,
                               .delay_ns = options.delay_ns,
                               .period_ns = options.period_ns,
                               .block_timeout_ns = options.block_timeout_ns,
                               .priority = options.priority,
                               .repeat = options.repeat,
                               .when_full = options.when_full,
                               .flags = options.flags};
  libpool_status_t status = libpool_submit_task(pool, &task, future);
  submission.returned = true;
  return status;
}

/* ---- Loops and joins ---- */

static int run_range(void* handle, size_t begin, size_t end) {
  return (int)lpgo_upcall(LPGO_RUN_RANGE, handle, begin, end);
}

libpool_status_t lpgo_parallel_for(libpool_t* pool, size_t count, size_t grain, uintptr_t handle) {
  return libpool_parallel_for(pool, count, grain, run_range, (void*)handle);
}

static int run_first_half(void* handle) { return run_range(handle, 0, 1); }
static int run_second_half(void* handle) { return run_range(handle, 1, 2); }

static bool has_used_half_of_stack(void) {
  static __thread uintptr_t middle; /* 0 until it is known */
  pthread_attr_t attributes;
  if (middle == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest = NULL;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    middle = (uintptr_t)lowest + size / 2;
  }
  return (uintptr_t)__builtin_frame_address(0) < middle;
}

libpool_status_t lpgo_join(libpool_t* pool, uintptr_t handle) {
  if (has_used_half_of_stack()) return LIBPOOL_NO_MEMORY;
  return libpool_join(pool, run_first_half, (void*)handle, run_second_half, (void*)handle);
}

/* ---- Threads and hooks ---- */

typedef struct {
  libpool_run_fn entry;
  void* entry_arg;
  sem_t finished;
} thread_t;

static void free_thread(thread_t* thread) {
  sem_destroy(&thread->finished);
  free(thread);
}

static int spawn_thread(void* context, libpool_run_fn entry, void* entry_arg, void** spawned) {
  thread_t* thread = malloc(sizeof *thread);
  if (thread == NULL) return 1;
  thread->entry = entry;
  thread->entry_arg = entry_arg;
  sem_init(&thread->finished, 0, 0);
  *spawned = thread;
  int failed = (int)lpgo_upcall(LPGO_SPAWN_THREAD, context, (uintptr_t)thread, 0);
  if (failed) free_thread(thread);
  return failed;
}

static void join_thread(void* context, void* spawned) {
  (void)context;
  thread_t* thread = spawned;
  while (sem_wait(&thread->finished) != 0) continue; /* a signal */
  free_thread(thread);
}

static void post_finished(thread_t** thread) { sem_post(&(*thread)->finished); }

void lpgo_run_thread(uintptr_t thread) {
  __attribute__((cleanup(post_finished))) thread_t* running = (thread_t*)thread;
  running->entry(running->entry_arg);
}

static void on_worker_start(void* context) { notify(LPGO_WORKER_START, context); }
static void on_worker_exit(void* context) { notify(LPGO_WORKER_EXIT, context); }
static void on_terminated(void* context) { notify(LPGO_TERMINATED, context); }

static void drop_if_unanswered(const libpool_task_t** task) {
  if (*task != NULL && (*task)->call == run_func) drop_func((*task)->arg);
}

/* After a Goexit in the hook, Execute never hears that its function was refused. */
static uint32_t on_full(void* context, const libpool_task_t* task) {
  __attribute__((cleanup(drop_if_unanswered))) const libpool_task_t* unanswered = task;
  int policy = notify(LPGO_FULL, context);
  unanswered = NULL;
  return (uint32_t)policy;
}

void lpgo_set_callbacks(libpool_options_t* options, uintptr_t pool_handle, unsigned hooks) {
  options->context = (void*)pool_handle;
  options->spawn_thread = spawn_thread;
  options->join_thread = join_thread;
  options->on_terminated = on_terminated;
  if (hooks & LPGO_HOOK_WORKER_START) options->on_worker_start = on_worker_start;
  if (hooks & LPGO_HOOK_WORKER_EXIT) options->on_worker_exit = on_worker_exit;
  if (hooks & LPGO_HOOK_FULL) options->on_full = on_full;
}
