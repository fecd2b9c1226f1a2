#include "service.h"

#include "fixtures.h"

static busy_pool_t busy;

static void start(void) { start_busy_pool(&busy); }

static void stop(void) { stop_busy_pool(&busy); }

typedef struct {
  bool (*question)(void);
  bool answer;
} inquiry_t;

static void ask(void* argument) {
  inquiry_t* inquiry = argument;
  inquiry->answer = inquiry->question();
}

static bool ask_from_task(bool (*question)(void)) {
  inquiry_t inquiry = {.question = question};
  CHECK_OK(outcome_of(submit(busy.pool, task_of(ask, &inquiry))));
  return inquiry.answer;
}

static bool is_in_task(void) { return libpool_current() != NULL; }

static bool is_forked(void) { return libpool_prestart(busy.pool) == LIBPOOL_FORKED; }

static bool works(void) { return ask_from_task(is_in_task); }

EXPORTED const service_t service = {start, stop, ask_from_task, is_in_task, is_forked, works};
