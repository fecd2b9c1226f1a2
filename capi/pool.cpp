// Creating, tuning, watching and ending a pool.
#include "handles.h"

#include "os/cpu_count.h"
#include "sized_struct.h"

using namespace libpool;
using namespace libpool::capi;

uint32_t libpool_cpu_count(void) { return os::cpuCount(); }

const char* libpool_options_check(const libpool_options_t* options) {
  if (options == nullptr) return nullptr;
  if (!hasValidSize(options)) return "size is not that of the struct: start from LIBPOOL_OPTIONS_INIT.";
  if (!isReadable(options)) return "size covers a field that this libpool does not know: zero it, or upgrade libpool.";
  return checkOptions(*options);
}

libpool_status_t libpool_create(const libpool_options_t* options, libpool_t** pool) {
  clear(pool);
  if (pool == nullptr || libpool_options_check(options) != nullptr) return LIBPOOL_INVALID;
  *pool = wrap(Executor::create(readStruct(options != nullptr ? *options : libpool_options_t{})));
  return *pool != nullptr ? LIBPOOL_OK : LIBPOOL_NO_MEMORY;
}

libpool_status_t libpool_create_fixed(uint32_t threads, libpool_t** pool) {
  const libpool_options_t options{.size = sizeof options, .core_threads = threads};
  return libpool_create(&options, pool);
}

libpool_status_t libpool_create_single(libpool_t** pool) {
  const libpool_options_t options{.size = sizeof options, .core_threads = 1, .flags = LIBPOOL_POOL_SERIAL};
  return libpool_create(&options, pool);
}

libpool_status_t libpool_create_cached(uint32_t max_threads, libpool_t** pool) {
  const libpool_options_t options{.size = sizeof options,
                                  .max_threads = max_threads != 0 ? max_threads : UINT32_MAX,
                                  .queue = LIBPOOL_QUEUE_HANDOFF};
  return libpool_create(&options, pool);
}

libpool_status_t libpool_create_stealing(uint32_t threads, libpool_t** pool) {
  const libpool_options_t options{.size = sizeof options, .core_threads = threads, .queue = LIBPOOL_QUEUE_STEALING};
  return libpool_create(&options, pool);
}

libpool_status_t libpool_get_options(libpool_t* pool, libpool_options_t* options) {
  if (!isUsable(pool) || !hasValidSize(options)) return refusal(pool);
  writeStruct(*options, unwrap(pool).liveOptions());
  return LIBPOOL_OK;
}

libpool_status_t libpool_reconfigure(libpool_t* pool, const libpool_options_t* options) {
  if (!isUsable(pool) || options == nullptr || libpool_options_check(options) != nullptr) return refusal(pool);
  return unwrap(pool).reconfigure(readStruct(*options));
}

libpool_status_t libpool_prestart(libpool_t* pool) { return isUsable(pool) ? unwrap(pool).prestart() : refusal(pool); }

libpool_status_t libpool_get_stats(libpool_t* pool, libpool_stats_t* stats) {
  if (!isUsable(pool) || !hasValidSize(stats)) return refusal(pool);
  writeStruct(*stats, unwrap(pool).stats());
  return LIBPOOL_OK;
}

libpool_status_t libpool_wait_idle(libpool_t* pool, int64_t timeout_ns) {
  return isUsable(pool) ? unwrap(pool).waitIdle(timeout_ns) : refusal(pool);
}

void libpool_shutdown(libpool_t* pool) {
  if (isUsable(pool)) unwrap(pool).shutdown();
}

size_t libpool_shutdown_now(libpool_t* pool, void (*reclaim)(void* context, const libpool_task_t* task),
                            void* context) {
  return isUsable(pool) ? unwrap(pool).shutdownNow({reclaim, context}) : 0;
}

libpool_status_t libpool_await_termination(libpool_t* pool, int64_t timeout_ns) {
  return isUsable(pool) ? unwrap(pool).awaitTermination(timeout_ns) : refusal(pool);
}

void libpool_destroy(libpool_t* pool) {
  if (isUsable(pool)) unwrap(pool).destroy();
}
