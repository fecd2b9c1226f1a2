/* What the programs share. Their data is plain, so that only the library's promises order the accesses to it. */
#pragma once

#include "../hosts/plugin/calls.h"

#define HOUR (3600 * LIBPOOL_SECOND)

/* Every program is a function that main finds by name. tests/checkers/run reads these marks from the sources. */
#define CORRECT(name) void name(void)
#define RACY(name) void name(void)
#define USES_RELEASED(name) void name(void)
#define LEAKY(name) void name(void)

/* A count that steers threads, and that no checker takes for synchronization. */
typedef struct {
  atomic_int count;
} signal_t;
void raise_signal(void* signal);
int times_raised(signal_t* signal);

/* Holds the tasks that enter it until it opens. */
typedef struct {
  signal_t entered;
  signal_t opened;
} gate_t;
void wait_at_gate(void* gate);
/* Returns once a worker is inside the gate. */
void hold_worker(libpool_t* pool, gate_t* gate);

/* A plain int, for a task to change. Each call gives a new one that this thread has just set to 1. */
int* new_number(void);
void add_one(void* number);
/* Reads it, writes it and frees it. */
void check_and_free(int* number, int expected);

/* The workers start at once, since starting a thread orders what came before it. */
libpool_t* start_pool(libpool_options_t options);
libpool_group_t* create_group(uint32_t flags);

/* Runs a function on a thread that starts now, but only once `resume_helper` is called. */
typedef struct {
  pthread_t thread;
  gate_t gate;
  libpool_run_fn run;
  void* arg;
} helper_t;
void start_helper(helper_t* helper, libpool_run_fn run, void* arg);
void resume_helper(helper_t* helper);
