#include "calls.h"

libpool_task_t task_of(libpool_run_fn run, void* arg) {
  return (libpool_task_t){.size = sizeof(libpool_task_t), .run = run, .arg = arg};
}

libpool_future_t* submit(libpool_t* pool, libpool_task_t task) {
  libpool_future_t* future;
  CHECK_OK(libpool_submit_task(pool, &task, &future));
  return future;
}

libpool_status_t outcome_of(libpool_future_t* future) {
  const libpool_status_t outcome = libpool_future_get(future, PATIENCE_NS, NULL);
  libpool_future_release(future);
  return outcome;
}

libpool_stats_t stats_of(libpool_t* pool) {
  libpool_stats_t stats = LIBPOOL_STATS_INIT;
  CHECK_OK(libpool_get_stats(pool, &stats));
  return stats;
}
