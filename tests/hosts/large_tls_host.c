/* As scenario_host, with thread-locals that are larger than a small stack. glibc takes them out of each stack. */
#include <dlfcn.h>

#include "support.h"

static _Thread_local volatile char buffer[320 << 10];

int main(int argc, char** argv) {
  CHECK_EQUAL(argc, 3);
  CHECK_EQUAL(buffer[0], 0);
  find_function(load_plugin(argv[1], RTLD_LOCAL), argv[2])();
  return 0;
}
