/* Makes one chosen call of one kind of callback leave without returning. */
#pragma once

#include "fixtures.h"

typedef enum {
  kRun,
  kBody,
  kDestroyArg,
  kDestroyResult,
  kOnDone,
  kReclaim,
  kWake,
  kSpawnThread,
  kJoinThread,
  kOnWorkerStart,
  kOnWorkerExit,
  kBeforeTask,
  kAfterTask,
  kOnFull,
  kOnTerminated,
  kSiteCount
} site_t;

typedef struct {
  const char* name;
  void (*leave)(void);
  bool ends_thread;
} escape_t;

enum { kThrowException, kThrowInt, kExitThread, kCancelThread, kEscapeCount };
extern const escape_t escapes[kEscapeCount];

/* Resets the counts. The nth call, from 1, will escape. */
void set_trap(site_t site, const escape_t* escape, int nth);
/* Every callback calls this last. */
void pass(site_t site);
int passes(site_t site);

/* Two workers, two queue slots and every hook; on_full asks for caller-runs. */
libpool_options_t trapped_options(bool own_threads);
/* Calls on a thread of its own, which a callback may end. Returns whether the call returned. */
bool on_host_thread(void (*call)(void* argument), void* argument);
