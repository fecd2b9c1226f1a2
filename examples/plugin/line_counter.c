/* A plugin that counts the lines of files on a pool, unknown to its single-threaded host. */
#include <errno.h>
#include <libpool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "plugin.h"

static libpool_t* pool;
static libpool_group_t* group;

static int count_lines(void* path, void** result) {
  FILE* file = fopen(path, "re");
  if (!file) return errno;
  uintptr_t lines = 0;
  char block[4096];
  for (size_t size; !libpool_interrupted() && (size = fread(block, 1, sizeof block, file)) > 0;) {
    for (size_t i = 0; i < size; ++i) lines += block[i] == '\n';
  }
  const int error = ferror(file) ? errno : feof(file) ? 0 : ECANCELED;
  fclose(file);
  *result = (void*)lines;
  return error;
}

static int succeeded(libpool_status_t status) {
  if (status != LIBPOOL_OK) fprintf(stderr, "line_counter: %s\n", libpool_status_message(status));
  return status == LIBPOOL_OK;
}

/* Leaves no thread, descriptor or memory behind. In a forked child it only forgets the parent's handles. */
static void stop(void) {
  if (pool) libpool_shutdown_now(pool, NULL, NULL);
  libpool_destroy(pool);
  libpool_group_release(group);
  pool = NULL;
  group = NULL;
}

static int start(void) {
  libpool_options_t options = LIBPOOL_OPTIONS_INIT;
  options.name = "lines";
  options.flags = LIBPOOL_POOL_BLOCK_SIGNALS; /* The host's handlers expect to run on its own thread. */
  if (succeeded(libpool_create(&options, &pool)) && succeeded(libpool_group_create(LIBPOOL_GROUP_COLLECT, &group))) {
    return 0;
  }
  stop();
  return -1;
}

/* Threads do not survive a fork, and a host that daemonizes does not tell its plugins. */
static int restart_if_forked(void) {
  if (libpool_group_wait(group, 0) != LIBPOOL_FORKED) return 0;
  stop();
  return start();
}

static int scan(const char* path) {
  if (restart_if_forked() != 0) return -1;
  libpool_task_t task = LIBPOOL_TASK_INIT;
  task.call = count_lines;
  task.arg = (void*)path;
  task.group = group;
  return succeeded(libpool_submit_task(pool, &task, NULL)) ? 0 : -1;
}

static int descriptor(void) {
  int ready = -1;
  return restart_if_forked() == 0 && succeeded(libpool_group_fd(group, &ready)) ? ready : -1;
}

static void report(void) {
  libpool_future_t* future;
  while (libpool_group_next(group, 0, &future) == LIBPOOL_OK) {
    const char* path = libpool_future_arg(future);
    void* lines;
    const libpool_status_t outcome = libpool_future_get(future, 0, &lines);
    if (outcome == LIBPOOL_OK) {
      printf("%ju %s\n", (uintmax_t)(uintptr_t)lines, path);
    } else {
      fprintf(stderr, "%s: %s\n", path,
              outcome == LIBPOOL_FAILED ? strerror(libpool_future_error(future)) : libpool_status_message(outcome));
    }
    libpool_future_release(future);
  }
}

const plugin_t plugin = {start, scan, descriptor, report, stop};
