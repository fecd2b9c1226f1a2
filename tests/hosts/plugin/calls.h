/* Short forms of libpool's calls, which fail the test on an error. */
#pragma once

#include <libpool.h>

#include "../support.h"

#define CHECK_OK(call) CHECK_EQUAL(call, LIBPOOL_OK)

libpool_task_t task_of(libpool_run_fn run, void* arg);
libpool_future_t* submit(libpool_t* pool, libpool_task_t task);
/* Waits for the outcome and releases the future. */
libpool_status_t outcome_of(libpool_future_t* future);
libpool_stats_t stats_of(libpool_t* pool);
