/* libpool: a thread pool with the features of Java's ThreadPoolExecutor, behind a C ABI.
 *
 * Rules that hold everywhere
 *
 * Ownership. An accepted task ends exactly once, and destroy_arg is then called exactly once, whether it ran or
 *   not (libpool_shutdown_now's reclaim stands in for it). A task that is not accepted gets no callback, and its
 *   arg is still the caller's. A submit has accepted its task if and only if it returns LIBPOOL_OK.
 * Done means finished. A future or group reports a task as ended only after its function, after_task and
 *   destroy_arg or reclaim have returned and the counters show it. The waiter may then free what the task used.
 * Callbacks. None runs under a pool lock, and any may call any function here. A task that throws a C++ exception or
 *   calls pthread_exit ends as LIBPOOL_ABORTED, keeps any result that it wrote, and the pool keeps its size. If it
 *   ran inside its submit, *future and a batch's count of the tasks before it have been written. A C++ exception from
 *   before_task aborts the task; from on_full it rejects; from spawn_thread it is a failed start; from others it is
 *   ignored. Rust and Go panics must be caught before they reach the library. As in a POSIX cleanup handler, a
 *   callback that runs while its thread is exiting must not call pthread_exit again. The callbacks of a task that
 *   expires run on the pool's timer thread and should not wait; there, a submit that would block or run inline gives
 *   LIBPOOL_FULL.
 * Waits never return LIBPOOL_NO_MEMORY, and only libpool_sleep is interrupted. LIBPOOL_DEADLOCK comes at once
 *   from: a wait for a task that this thread is itself running or ending; wait_idle or await_termination in the
 *   pool's own task or callback; a serial pool's task waiting without limit for that pool. Other cycles are not
 *   detected.
 * Threads. Every function is thread-safe and none is async-signal-safe. No call on a handle may overlap or follow
 *   its destroy or last release, except that a pool's own tasks and callbacks may use it until they return.
 *   Futures and groups may outlive their pool. Writes before a submit are visible to the task, and the task's
 *   writes are visible once a wait reports it.
 * Times are relative nanoseconds on the monotonic clock, and saturate. A timeout argument <= 0 only polls, and never
 *   gives LIBPOOL_DEADLOCK. In a struct a negative time is invalid, except delay_ns.
 * Cost. An idle pool uses no CPU, also while timers are pending. Memory follows the tasks that have not ended,
 *   and the futures still held: each keeps the block that it lies in, whose free space later tasks use.
 * Errors. No exception leaves the library and it never aborts the process. A bad argument gives LIBPOOL_INVALID,
 *   exhaustion LIBPOOL_NO_MEMORY or LIBPOOL_NO_THREAD; none of these changes anything. Shutdown, cancel, destroy
 *   and release work with no memory left. A failed call sets its handle out-parameter to NULL.
 * Structs start with their size, grow only at the end, and have no implicit padding on 32 or 64 bits. Zero is
 *   every field's default. A size below this first version's is invalid. A larger input struct is accepted if its
 *   unknown tail is zero; a larger output struct has that tail zeroed. Unknown flags and values are invalid.
 * fork. In the child, inherited pools, futures and groups answer LIBPOOL_FORKED at once; shutdown, cancel, destroy
 *   and release on them call nothing and close nothing. New pools work. A child forked inside a task must exec or
 *   _exit.
 * exit. A live pool neither delays nor crashes process exit.
 */
/* clang-format off */
#ifndef LIBPOOL_H
#define LIBPOOL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct libpool_pool libpool_t;
typedef struct libpool_future libpool_future_t;
typedef struct libpool_group libpool_group_t;

#define LIBPOOL_FOREVER INT64_MAX
#define LIBPOOL_MILLISECOND INT64_C(1000000)
#define LIBPOOL_SECOND INT64_C(1000000000)

#define LIBPOOL_VERSION_MAJOR 0
#define LIBPOOL_VERSION_MINOR 1
#define LIBPOOL_VERSION_PATCH 0

/* Initialisers that set size and zero the rest: libpool_task_t task = LIBPOOL_TASK_INIT; */
#if defined(__cplusplus) && __cplusplus >= 201103L
#define LIBPOOL_NULL nullptr
#else
#define LIBPOOL_NULL NULL
#endif
#define LIBPOOL_TASK_INIT                                                                                       \
  {sizeof(libpool_task_t), LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, \
   0, 0, 0, 0, 0, 0, 0, 0}
#define LIBPOOL_OPTIONS_INIT                                                                                    \
  {sizeof(libpool_options_t), 0, 0, 0, 0, 0, 0, 0, 0, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL,  \
   LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL, LIBPOOL_NULL}
#define LIBPOOL_STATS_INIT {sizeof(libpool_stats_t), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

typedef int32_t libpool_status_t;
enum {
  LIBPOOL_OK = 0,
  LIBPOOL_INVALID = 1,
  LIBPOOL_NO_MEMORY = 2,
  /* No thread could be started and none exists to run the task. An accepted task also ends so, if it is queued or
   * falls due when no worker is left and none can be started. */
  LIBPOOL_NO_THREAD = 3,
  LIBPOOL_FULL = 4,
  LIBPOOL_SHUT_DOWN = 5,
  LIBPOOL_TIMEOUT = 6,
  LIBPOOL_DEADLOCK = 7,
  LIBPOOL_INTERRUPTED = 8,
  LIBPOOL_EMPTY = 9,
  LIBPOOL_FORKED = 10,
  /* How a task can end, beside LIBPOOL_OK: */
  LIBPOOL_FAILED = 20,    /* its function returned non-zero without having been interrupted */
  LIBPOOL_ABORTED = 21,   /* it threw or ended its thread; one line on stderr if no future, group or hook can tell */
  LIBPOOL_CANCELLED = 22, /* it was cancelled while waiting, or returned non-zero after an interrupt */
  LIBPOOL_EXPIRED = 23,   /* the same, caused by its timeout_ns */
  LIBPOOL_DISCARDED = 24
};
const char *libpool_status_name(libpool_status_t status);    /* "LIBPOOL_FULL"; never NULL */
const char *libpool_status_message(libpool_status_t status); /* one sentence; never NULL */
const char *libpool_version(void);
/* The CPUs this process may use: its affinity, capped by the cgroup v1 or v2 quota rounded up. At least 1. */
uint32_t libpool_cpu_count(void);

/* ---- Tasks ---- */

typedef void (*libpool_run_fn)(void *arg);                /* Java's Runnable */
typedef int (*libpool_call_fn)(void *arg, void **result); /* Java's Callable: 0, or the task's own error code */
typedef void (*libpool_destroy_fn)(void *pointer);

enum { /* What a submit does when the queue declines and the pool is at max_threads. */
  LIBPOOL_WHEN_FULL_DEFAULT = 0, /* in a task or from on_full: as the pool says; in a pool: reject */
  LIBPOOL_WHEN_FULL_REJECT = 101,      /* return LIBPOOL_FULL */
  LIBPOOL_WHEN_FULL_CALLER_RUNS = 102, /* accept it and run it inside the call, with task hooks and counters */
  LIBPOOL_WHEN_FULL_DISCARD = 103,     /* accept it and end it as LIBPOOL_DISCARDED */
  /* End the oldest queued task as LIBPOOL_DISCARDED and take its place. In a priority queue the victim is the
   * oldest of the lowest priority, the newcomer included. With no victim, as in a hand-off queue, the newcomer. */
  LIBPOOL_WHEN_FULL_DISCARD_OLDEST = 104,
  /* Wait for room; shutdown or its group's cancel ends the wait. The pool's own task runs it inline instead. */
  LIBPOOL_WHEN_FULL_BLOCK = 105
};

enum { /* Runs of one task never overlap. */
  LIBPOOL_REPEAT_FIXED_RATE = 0,  /* on the period's grid; missed runs collapse into one */
  LIBPOOL_REPEAT_FIXED_DELAY = 1, /* one period after the last run ended */
  LIBPOOL_REPEAT_CATCH_UP = 2     /* on the grid; every missed run is made, as in Java */
};

/* Never run by a waiter or a submitter; a submit that would have to run it gives LIBPOOL_FULL. */
enum { LIBPOOL_TASK_NEVER_INLINE = 1 << 0 };

typedef struct libpool_task {
  uint64_t size;
  libpool_run_fn run; /* exactly one of run and call */
  libpool_call_fn call;
  void *arg;
  libpool_destroy_fn destroy_arg;
  libpool_destroy_fn destroy_result; /* for a non-NULL result: at its future's last release, else after the run */
  libpool_group_t *group;
  /* Any pool can schedule, and may keep one extra thread for it (from spawn_thread; no hooks; not counted).
   * A delayed or periodic task never counts against queue_capacity. When due it is admitted like a new task but
   * never refused or discarded: in a full pool it waits for a worker. Equal due times keep submit order. A periodic
   * task is accepted once, and ends when it fails, aborts or is cancelled. */
  int64_t delay_ns;  /* <= 0: now */
  int64_t period_ns; /* 0: once */
  /* This long after the submit it is cancelled with an interrupt, even if every worker is busy. 0: never. */
  int64_t timeout_ns;
  int64_t block_timeout_ns; /* how long WHEN_FULL_BLOCK waits before LIBPOOL_TIMEOUT; 0: no limit */
  int32_t priority;         /* higher first, ties in submit order; non-zero needs a priority queue */
  uint32_t repeat;
  uint32_t when_full;
  uint32_t flags;
} libpool_task_t;

/* ---- Creating and tuning a pool ---- */

enum { LIBPOOL_QUEUE_FIFO = 0, LIBPOOL_QUEUE_PRIORITY = 1, LIBPOOL_QUEUE_HANDOFF = 2 };

enum {
  LIBPOOL_POOL_CORE_TIMEOUT = 1 << 0, /* keep_alive_ns applies to core threads too */
  /* With no free worker, grow to max_threads before queueing. An unbounded queue implies it, since max_threads
   * could otherwise never be reached. */
  LIBPOOL_POOL_GROW_FIRST = 1 << 1,
  /* Tasks run one at a time, in queue order, also across a worker's replacement. Needs max_threads 1, and cannot be
   * reconfigured. Asking for caller-runs is invalid; what else would run inline gives LIBPOOL_DEADLOCK. */
  LIBPOOL_POOL_SERIAL = 1 << 2,
  /* For plugins: the pool's threads also block HUP, INT, QUIT, TERM, CHLD, ALRM, USR1, USR2, WINCH and IO, so
   * that the host's handlers never run on them. Processes that tasks start inherit the mask. */
  LIBPOOL_POOL_BLOCK_SIGNALS = 1 << 3
};

typedef struct libpool_options {
  uint64_t size;
  uint32_t core_threads;   /* both 0: libpool_cpu_count() */
  uint32_t max_threads;    /* 0: core_threads */
  int64_t keep_alive_ns;   /* 0: 60 s; use 1 for Java's 0 */
  uint64_t queue_capacity; /* 0: unbounded. A hand-off queue has none */
  uint64_t stack_size;     /* 0: the system's, but at least 1 MiB */
  uint32_t queue;
  uint32_t when_full;
  uint64_t flags;
  const char *name; /* copied; threads are "<name>-<n>", the name cut to fit; default "pool" */

  void *context; /* passed to every callback below, each optional; must outlive the pool's last join_thread */
  /* Java's ThreadFactory; both or neither. spawn_thread returns 0 once a thread will call entry(entry_arg).
   * Without them, threads get the signal mask and CPU affinity that the pool's creator had at creation. */
  int (*spawn_thread)(void *context, libpool_run_fn entry, void *entry_arg, void **thread);
  void (*join_thread)(void *context, void *thread);
  void (*on_worker_start)(void *context); /* these two come as a pair, on the worker's thread */
  void (*on_worker_exit)(void *context);
  void (*before_task)(void *context, void *arg); /* these two surround each run, on its thread */
  void (*after_task)(void *context, void *arg, libpool_status_t outcome, int error, const char *message);
  /* Java's RejectedExecutionHandler: called once per submit that finds the pool full, on the submitter's
   * thread, unless the task names its own when_full. Returns the LIBPOOL_WHEN_FULL_* to apply; any other value
   * makes the submit invalid. */
  uint32_t (*on_full)(void *context, const libpool_task_t *task);
  void (*on_terminated)(void *context); /* once, in TIDYING, on the thread that finished last */
} libpool_options_t;

/* A new pool has no threads. options may be NULL. */
libpool_status_t libpool_create(const libpool_options_t *options, libpool_t **pool);
libpool_status_t libpool_create_fixed(uint32_t threads, libpool_t **pool);      /* 0: libpool_cpu_count() */
libpool_status_t libpool_create_single(libpool_t **pool);                       /* LIBPOOL_POOL_SERIAL */
libpool_status_t libpool_create_cached(uint32_t max_threads, libpool_t **pool); /* core 0, hand-off; 0: no limit */
/* NULL if the options are valid, else a static sentence that names the field and the remedy. */
const char *libpool_options_check(const libpool_options_t *options);

/* The options in force, sizes and times resolved, flags as given. The caller sets options->size. */
libpool_status_t libpool_get_options(libpool_t *pool, libpool_options_t *options);
/* Start from libpool_get_options. Changes core_threads, max_threads, keep_alive_ns, queue_capacity, when_full,
 * CORE_TIMEOUT and GROW_FIRST together or not at all; any other change is invalid. Added core threads start at
 * once for queued tasks; threads above max_threads leave after their task; a lowered capacity drops nothing.
 * It works after shutdown too, to speed up the drain. */
libpool_status_t libpool_reconfigure(libpool_t *pool, const libpool_options_t *options);
libpool_status_t libpool_prestart(libpool_t *pool); /* starts all core threads */

/* ---- Submitting ----
 * Admission, in order: below core_threads, start a worker with the task, which is running from then on; else
 * queue it; else below max_threads, start a worker with it; else when_full. If a thread cannot be started, the
 * next step applies. A queued task always has a worker to run it.
 * The queue holds exactly queue_capacity tasks beyond those that free workers are about to take; a hand-off queue
 * holds none. A worker is free by the time its task is reported ended; if it has an on_done, once that returns.
 * A worker idle for keep_alive_ns leaves while the pool is above core_threads.
 * After shutdown every submit returns LIBPOOL_SHUT_DOWN, whatever when_full says; so do parallel_for and prestart. */

libpool_status_t libpool_execute(libpool_t *pool, libpool_run_fn run, void *arg);
/* Here and below, future may be NULL; it is written before the task can start. */
libpool_status_t libpool_submit(libpool_t *pool, libpool_call_fn call, void *arg, libpool_future_t **future);
libpool_status_t libpool_schedule(libpool_t *pool, libpool_run_fn run, void *arg, int64_t delay_ns,
                                  int64_t period_ns, libpool_future_t **future);
/* The general form. task is copied. */
libpool_status_t libpool_submit_task(libpool_t *pool, const libpool_task_t *task, libpool_future_t **future);
/* As one libpool_submit_task per element of args, in order, up to the first that is not accepted. */
libpool_status_t libpool_submit_batch(libpool_t *pool, const libpool_task_t *task, void *const *args,
                                      size_t count, size_t *accepted);
/* Calls body on disjoint ranges that cover [0, count), on the caller and on workers, and returns when no call is
 * left running. Never refused for a full pool; no task hooks or counters; on a serial pool, the caller alone.
 * grain 0 picks the range length. A non-zero return stops it with LIBPOOL_FAILED, a throw with LIBPOOL_ABORTED. */
libpool_status_t libpool_parallel_for(libpool_t *pool, size_t count, size_t grain,
                                      int (*body)(void *arg, size_t begin, size_t end), void *arg);

/* ---- Futures. Each handle returned is one reference. ----
 * A pool's task that waits FOREVER for a future or group runs the awaited tasks itself if they are still queued
 * in that pool, and never any other task. Each nested task has its own interrupt, and uses the waiter's stack. */

/* How the task ended, or LIBPOOL_TIMEOUT. Repeatable, from any number of threads. result may be NULL. */
libpool_status_t libpool_future_get(libpool_future_t *future, int64_t timeout_ns, void **result);
int libpool_future_error(libpool_future_t *future);           /* what an ended task's function returned, else 0 */
const char *libpool_future_message(libpool_future_t *future); /* what() of an ABORTED task, else "" */
void *libpool_future_arg(libpool_future_t *future);           /* the pointer's value, to tell tasks apart */
/* 1 if this call ended a waiting task: it is CANCELLED, destroy_arg has run and its slot is free. Else 0: a running
 * task is interrupted if asked, and ends when its function returns; a periodic one then ends as CANCELLED. */
int libpool_future_cancel(libpool_future_t *future, int interrupt);
/* Calls done once, after waiters are woken, on the thread that ends the task; or inside this call if it has ended.
 * The first registration cannot fail, a second is invalid. It fires even if the future was released, and may
 * release it. */
libpool_status_t libpool_future_on_done(libpool_future_t *future,
                                        void (*done)(void *context, libpool_status_t outcome), void *context);
libpool_future_t *libpool_future_retain(libpool_future_t *future);
void libpool_future_release(libpool_future_t *future); /* neither waits nor cancels; NULL is ignored */

/* ---- Groups: invokeAll, invokeAny and CompletionService. Tasks of several pools may share one. ---- */

enum { LIBPOOL_GROUP_COLLECT = 1 << 0 }; /* keep ended members' futures; libpool_group_next and _fd need it */
libpool_status_t libpool_group_create(uint32_t flags, libpool_group_t **group);
/* Waits until no member is left. LIBPOOL_OK, or the first other outcome that any member has ever had. */
libpool_status_t libpool_group_wait(libpool_group_t *group, int64_t timeout_ns);
/* The next ended member, in the order they ended. LIBPOOL_EMPTY if no member is left. */
libpool_status_t libpool_group_next(libpool_group_t *group, int64_t timeout_ns, libpool_future_t **future);
/* For event loops: readable while libpool_group_next has one ready. Close-on-exec; release closes it. */
libpool_status_t libpool_group_fd(libpool_group_t *group, int *fd);
/* Cancels every member. Blocked and later submits to the group return LIBPOOL_CANCELLED. */
void libpool_group_cancel(libpool_group_t *group, int interrupt);
void libpool_group_release(libpool_group_t *group); /* neither waits nor cancels; NULL is ignored */

/* ---- Inside a task. An interrupt is a request to one task, and never reaches the next. ---- */

libpool_t *libpool_current(void); /* the pool whose task this thread is running, or NULL */
/* A worker's index in its pool: the lowest that was free when it started. -1 on any other thread. */
int32_t libpool_worker_index(void);
int libpool_interrupted(void);
libpool_status_t libpool_sleep(int64_t duration_ns); /* LIBPOOL_OK, or LIBPOOL_INTERRUPTED early */
/* Has wake(arg) called once when this task is interrupted, on the interrupter's thread (or here, if it already
 * is), to unblock its I/O. NULL removes it and returns only when it is not running: do that before arg dies.
 * The task's end removes it too. Invalid outside a task. */
libpool_status_t libpool_on_interrupt(libpool_run_fn wake, void *arg);

/* ---- Watching ---- */

enum {
  LIBPOOL_STATE_RUNNING = 0,
  LIBPOOL_STATE_SHUTDOWN = 1,
  LIBPOOL_STATE_STOP = 2,
  LIBPOOL_STATE_TIDYING = 3,
  LIBPOOL_STATE_TERMINATED = 4
};

/* Exact whenever nothing is moving, and then
 * accepted = succeeded + failed + cancelled + discarded + running + queued + delayed. */
typedef struct libpool_stats {
  uint64_t size;
  uint32_t state;
  uint32_t threads; /* workers; one started by a submit is counted when that call returns */
  uint32_t largest_threads;
  uint32_t running; /* inline runs too, so it may exceed threads */
  uint64_t queued;
  uint64_t delayed; /* not yet due */
  uint64_t accepted;
  uint64_t succeeded;
  uint64_t failed;    /* FAILED, ABORTED or NO_THREAD */
  uint64_t cancelled; /* CANCELLED or EXPIRED */
  uint64_t discarded;
  uint64_t rejected; /* submits that returned FULL, TIMEOUT, SHUT_DOWN or NO_THREAD */
  uint64_t caller_ran;
  uint64_t thread_failures;
} libpool_stats_t;
libpool_status_t libpool_get_stats(libpool_t *pool, libpool_stats_t *stats); /* the caller sets stats->size */

/* ---- Ending ---- */

/* Waits until every task has ended, except those not yet due. The pool stays usable. */
libpool_status_t libpool_wait_idle(libpool_t *pool, int64_t timeout_ns);
/* Refuses new tasks, cancels periodic ones, and lets the rest run, delayed ones too. Does not wait. */
void libpool_shutdown(libpool_t *pool);
/* Also interrupts running tasks and cancels waiting ones; returns how many those were. Does not wait. reclaim, if
 * given, gets each inside this call (queued ones in order, then delayed ones by due time) in place of destroy_arg,
 * and so owns its arg. Its task has size, run or call, arg, destroy_arg and destroy_result set, and can be
 * submitted to another pool. */
size_t libpool_shutdown_now(libpool_t *pool, void (*reclaim)(void *context, const libpool_task_t *task),
                            void *context);
/* LIBPOOL_OK once TERMINATED: every task, inline ones too, and every hook and on_done callback has returned. */
libpool_status_t libpool_await_termination(libpool_t *pool, int64_t timeout_ns);
/* Cancels periodic tasks and those not yet due, and refuses more of them with LIBPOOL_SHUT_DOWN. Lets the rest
 * finish, with what they submit meanwhile unless the pool was shut down. Then terminates, joins every thread the
 * pool ever started, and frees it: with its futures and groups released too, a plugin may be unloaded.
 * From the pool's own task or callback it returns at once and the pool frees itself later, with no such promise.
 * The same holds in a worker's thread-local destructor; on a thread from spawn_thread that is not allowed.
 * NULL is ignored. */
void libpool_destroy(libpool_t *pool);

#ifdef __cplusplus
}
#endif
#endif
