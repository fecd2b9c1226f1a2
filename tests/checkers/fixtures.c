#include "fixtures.h"

#include <dlfcn.h>
#include <stdlib.h>

/* ThreadSanitizer derives no order from relaxed operations, and Helgrind takes an atomic addition for a read. */
void raise_signal(void* signal) { atomic_fetch_add_explicit(&((signal_t*)signal)->count, 1, memory_order_relaxed); }

int times_raised(signal_t* signal) { return atomic_load_explicit(&signal->count, memory_order_relaxed); }

void wait_at_gate(void* gate) {
  gate_t* self = gate;
  raise_signal(&self->entered);
  AWAIT(times_raised(&self->opened) > 0);
}

void hold_worker(libpool_t* pool, gate_t* gate) {
  CHECK_OK(libpool_execute(pool, wait_at_gate, gate));
  AWAIT(times_raised(&gate->entered) > 0);
}

int* new_number(void) {
  int* number = malloc(sizeof *number);
  CHECK(number);
  *number = 1;
  return number;
}

void add_one(void* number) { ++*(int*)number; }

void check_and_free(int* number, int expected) {
  CHECK_EQUAL((*(volatile int*)number)++, expected);
  free(number);
}

libpool_t* start_pool(libpool_options_t options) {
  libpool_t* pool;
  options.size = sizeof options;
  CHECK_OK(libpool_create(&options, &pool));
  CHECK_OK(libpool_prestart(pool));
  return pool;
}

libpool_group_t* create_group(uint32_t flags) {
  libpool_group_t* group;
  CHECK_OK(libpool_group_create(flags, &group));
  return group;
}

static void* run_helper(void* argument) {
  helper_t* helper = argument;
  wait_at_gate(&helper->gate);
  helper->run(helper->arg);
  return NULL;
}

void start_helper(helper_t* helper, libpool_run_fn run, void* arg) {
  *helper = (helper_t){.run = run, .arg = arg};
  helper->thread = start_thread(run_helper, helper);
}

void resume_helper(helper_t* helper) { raise_signal(&helper->gate.opened); }

int main(int argc, char** argv) {
  CHECK_EQUAL(argc, 2);
  find_function(RTLD_DEFAULT, argv[1])();
  return 0;
}
