/* The C half of the binding. Every callback from libpool becomes an upcall: one Go function, told what happened to
 * which handle. C never keeps a Go pointer. */
#ifndef LIBPOOL_GO_BRIDGE_H
#define LIBPOOL_GO_BRIDGE_H

#include <libpool.h>
#include <stdbool.h>

typedef enum {
  LPGO_RUN_FUNC,
  LPGO_DROP_FUNC,
  LPGO_RECLAIM_FUNC, /* first: the function's handle */
  LPGO_RUN_TASK,
  LPGO_INTERRUPT_TASK,
  LPGO_END_TASK,     /* first: the outcome; answer: the future to release */
  LPGO_RUN_RANGE,    /* first, second: the range */
  LPGO_SPAWN_THREAD, /* first: for lpgo_run_thread */
  LPGO_WORKER_START,
  LPGO_WORKER_EXIT,
  LPGO_FULL,
  LPGO_TERMINATED
} lpgo_event_t;

/* Bits in the answer to LPGO_RUN_FUNC. */
enum { LPGO_FAILED = 1, LPGO_HANDLE_RELEASED = 2 };

typedef struct {
  lpgo_event_t event;
  uintptr_t handle;
  uintptr_t first;
  uintptr_t second;
  uintptr_t pool_id; /* set by Go: whose callback this is */
  uintptr_t answer;  /* set by Go */
} lpgo_upcall_t;

/* upcall.c */
uintptr_t lpgo_upcall(lpgo_event_t event, void* handle, uintptr_t first, uintptr_t second);
/* Whether this thread is inside an upcall or any pool's task. */
bool lpgo_inside_any_pool(void);
bool lpgo_inside_upcall_of(uintptr_t pool_id);
/* For a goroutine that is exiting inside an upcall: unwinds the C frames that made the upcall, then returns. */
void lpgo_unwind_callers(void);

/* Part of a libpool_task_t. It has no pointers, for which cgo would copy it to the heap and search it. */
typedef struct {
  int64_t delay_ns, period_ns, block_timeout_ns;
  int32_t priority;
  uint32_t repeat, when_full, flags;
} lpgo_task_options_t;

/* bridge.c */
enum { LPGO_HOOK_WORKER_START = 1, LPGO_HOOK_WORKER_EXIT = 2, LPGO_HOOK_FULL = 4 };
void lpgo_set_callbacks(libpool_options_t* options, uintptr_t pool_handle, unsigned hooks);
void lpgo_run_thread(uintptr_t thread);
libpool_status_t lpgo_execute(libpool_t* pool, uintptr_t handle);
libpool_status_t lpgo_execute_batch(libpool_t* pool, const uintptr_t* handles, size_t count, size_t* accepted);
libpool_status_t lpgo_submit(libpool_t* pool, lpgo_task_options_t options, libpool_group_t* group, uintptr_t handle,
                             libpool_future_t** future);
libpool_status_t lpgo_parallel_for(libpool_t* pool, size_t count, size_t grain, uintptr_t handle);
/* The halves are the ranges [0, 1) and [1, 2). Gives NO_MEMORY, with neither run, once half of the stack is used. */
libpool_status_t lpgo_join(libpool_t* pool, uintptr_t handle);
size_t lpgo_shutdown_now(libpool_t* pool, uintptr_t list_handle);

#endif
