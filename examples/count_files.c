/* count_files [DIR]: counts the files, lines and bytes under DIR on a bounded pool.
 *
 * The main thread walks the tree and opens each file; workers read them. When the queue is full the submit blocks, so
 * the walk never runs far ahead and the number of open files stays small however large the tree is.
 *
 * It counts what `find -H DIR -type f` lists, so .git, other hidden files and build folders are included. Symbolic
 * links below DIR are not followed, and FIFOs, sockets and devices are never opened. A line is a newline byte, as for
 * `wc -l`. What cannot be read is named on stderr and left out of the totals, and the exit status is then 1. A path
 * longer than 64 KiB, the limit of fts, ends the walk with such an error. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <libpool.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WORKERS = 16, QUEUE_CAPACITY = 64, READ_SIZE = 64 * 1024 };

struct totals {
  _Atomic uint64_t files, lines, bytes, problems;
};

struct job {
  struct totals* totals;
  int fd;
  char path[]; /* only for messages */
};

static void report(struct totals* totals, const char* path, const char* problem) {
  totals->problems++;
  flockfile(stderr);
  fputs("count_files: ", stderr);
  /* A name may hold newlines and terminal escapes. */
  for (const char* c = path; *c != '\0'; c++) fputc(iscntrl((unsigned char)*c) ? '?' : *c, stderr);
  fprintf(stderr, ": %s\n", problem);
  funlockfile(stderr);
}

/* The task. A non-zero return shows in the pool's "failed" counter. */
static int count_file(void* arg, void** result) {
  (void)result;
  struct job* job = arg;
  char buffer[READ_SIZE];
  uint64_t lines = 0;
  uint64_t bytes = 0;
  ssize_t length;
  while ((length = read(job->fd, buffer, sizeof buffer)) > 0) {
    const char* end = buffer + length;
    for (const char* at = buffer; (at = memchr(at, '\n', (size_t)(end - at))) != NULL; at++) lines++;
    bytes += (uint64_t)length;
  }
  if (length < 0) {
    report(job->totals, job->path, strerror(errno));
    return 1;
  }
  job->totals->files++;
  job->totals->lines += lines;
  job->totals->bytes += bytes;
  return 0;
}

static void destroy_job(void* arg) {
  struct job* job = arg;
  close(job->fd);
  free(job);
}

static void submit_file(libpool_t* pool, struct totals* totals, const FTSENT* file) {
  const size_t path_size = strlen(file->fts_path) + 1;
  struct job* job = malloc(sizeof *job + path_size);
  /* O_NONBLOCK: the file may have been replaced by a FIFO since the walk saw it. */
  if (job == NULL || (job->fd = open(file->fts_accpath, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0) {
    report(totals, file->fts_path, strerror(errno));
    free(job);
    return;
  }
  job->totals = totals;
  memcpy(job->path, file->fts_path, path_size);

  libpool_task_t task = LIBPOOL_TASK_INIT;
  task.call = count_file;
  task.arg = job;
  task.destroy_arg = destroy_job;
  const libpool_status_t status = libpool_submit_task(pool, &task, NULL);
  if (status != LIBPOOL_OK) { /* not accepted, so the job is still ours */
    report(totals, file->fts_path, libpool_status_message(status));
    destroy_job(job);
  }
}

/* fts changes the working directory as it descends, which lets it pass PATH_MAX. The workers use only descriptors. */
static void walk(libpool_t* pool, struct totals* totals, char* root) {
  char* roots[] = {root, NULL};
  FTS* tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW, NULL);
  if (tree == NULL) {
    report(totals, root, strerror(errno));
    return;
  }
  for (const FTSENT* entry; errno = 0, (entry = fts_read(tree)) != NULL;) {
    if (entry->fts_info == FTS_F) {
      submit_file(pool, totals, entry);
    } else if (entry->fts_errno !=
               0) { /* not fts_info: a folder that can be listed but not entered is a plain FTS_DP */
      report(totals, entry->fts_path, strerror(entry->fts_errno));
    }
  }
  if (errno != 0) report(totals, root, strerror(errno));
  fts_close(tree);
}

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && strcmp(argv[1], "--help") == 0)) {
    fputs("usage: count_files [DIR]\n", stderr);
    return 2;
  }
  char* root = argc == 2 ? argv[1] : ".";
  struct totals totals = {0};
  if (access(root, R_OK) != 0) {
    report(&totals, root, strerror(errno));
    return 1;
  }

  libpool_options_t options = LIBPOOL_OPTIONS_INIT;
  const uint32_t cpus = libpool_cpu_count();
  options.core_threads = cpus < MAX_WORKERS ? cpus : MAX_WORKERS;
  options.queue_capacity = QUEUE_CAPACITY;
  options.when_full = LIBPOOL_WHEN_FULL_BLOCK;
  options.name = "count";
  libpool_t* pool;
  const libpool_status_t status = libpool_create(&options, &pool);
  if (status != LIBPOOL_OK) {
    fprintf(stderr, "count_files: %s\n", libpool_status_message(status));
    return 1;
  }

  walk(pool, &totals, root);

  libpool_stats_t stats = LIBPOOL_STATS_INIT;
  libpool_wait_idle(pool, LIBPOOL_FOREVER);
  libpool_get_stats(pool, &stats);
  libpool_destroy(pool);

  printf("%" PRIu64 " files, %" PRIu64 " lines, %" PRIu64 " bytes\n", (uint64_t)totals.files, (uint64_t)totals.lines,
         (uint64_t)totals.bytes);
  puts("(.git, hidden files and build folders included; symbolic links not followed)");
  printf("pool: %" PRIu32 " threads, queue of %d, %" PRIu64 " accepted, %" PRIu64 " succeeded, %" PRIu64
         " failed, %" PRIu64 " rejected\n",
         stats.largest_threads, QUEUE_CAPACITY, stats.accepted, stats.succeeded, stats.failed, stats.rejected);
  if (totals.problems > 0) fprintf(stderr, "count_files: %" PRIu64 " could not be read\n", (uint64_t)totals.problems);
  return totals.problems > 0 || fflush(stdout) != 0;
}
