/* scenario_host PLUGIN FUNCTION: loads the plugin and runs one of its scenarios. */
#include <dlfcn.h>

#include "support.h"

int main(int argc, char** argv) {
  CHECK_EQUAL(argc, 3);
  find_function(load_plugin(argv[1], RTLD_LOCAL), argv[2])();
  return 0;
}
