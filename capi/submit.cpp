// Giving a pool work.
#include "handles.h"

#include "calls/parallel_for.h"
#include "executor/fast_paths.h"
#include "sized_struct.h"

using namespace libpool;
using namespace libpool::capi;

namespace {

libpool_status_t check(libpool_t* pool, const libpool_task_t* task) {
  if (!isUsable(pool) || !isReadable(task) || !isValidTask(*task, unwrap(pool).creationOptions())) return refusal(pool);
  return task->group == nullptr || isUsable(task->group) ? LIBPOOL_OK : LIBPOOL_FORKED;
}

libpool_status_t submit(libpool_t* pool, const libpool_task_t* task, libpool_future_t** future) {
  clear(future);
  const libpool_status_t status = check(pool, task);
  return status == LIBPOOL_OK ? unwrap(pool).submit(*task, future) : status;
}

}  // namespace

LIBPOOL_FAST_PATH libpool_status_t libpool_execute(libpool_t* pool, libpool_run_fn run, void* arg) {
  if (!isUsable(pool) || run == nullptr) return refusal(pool);
  return unwrap(pool).execute(run, nullptr, arg);
}

LIBPOOL_FAST_PATH libpool_status_t libpool_submit(libpool_t* pool, libpool_call_fn call, void* arg,
                                                  libpool_future_t** future) {
  clear(future);
  if (!isUsable(pool) || call == nullptr) return refusal(pool);
  if (future == nullptr) return unwrap(pool).execute(nullptr, call, arg);
  return unwrap(pool).submit({.size = sizeof(libpool_task_t), .call = call, .arg = arg}, future);
}

libpool_status_t libpool_schedule(libpool_t* pool, libpool_run_fn run, void* arg, int64_t delay_ns, int64_t period_ns,
                                  libpool_future_t** future) {
  const libpool_task_t task{.size = sizeof task, .run = run, .arg = arg, .delay_ns = delay_ns, .period_ns = period_ns};
  return submit(pool, &task, future);
}

LIBPOOL_FAST_PATH libpool_status_t libpool_submit_task(libpool_t* pool, const libpool_task_t* task,
                                                       libpool_future_t** future) {
  return submit(pool, task, future);
}

libpool_status_t libpool_submit_batch(libpool_t* pool, const libpool_task_t* task, void* const* args, size_t count,
                                      size_t* accepted) {
  clear(accepted);
  if (const libpool_status_t status = check(pool, task); status != LIBPOOL_OK) return status;
  if (args == nullptr && count > 0) return LIBPOOL_INVALID;
  size_t unwanted = 0;
  return unwrap(pool).submitBatch(*task, args, count, accepted != nullptr ? *accepted : unwanted);
}

libpool_status_t libpool_parallel_for(libpool_t* pool, size_t count, size_t grain,
                                      int (*body)(void* arg, size_t begin, size_t end), void* arg) {
  if (!isUsable(pool) || body == nullptr) return refusal(pool);
  return parallelFor(unwrap(pool), count, grain, body, arg);
}
