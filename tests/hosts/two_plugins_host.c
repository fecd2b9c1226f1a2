/* two_plugins_host FIRST SECOND: plugins with separate copies of the library neither see nor disturb each other. */
#include <dlfcn.h>

#include "plugin/service.h"
#include "support.h"

enum { kRounds = 20 };

typedef struct {
  const char* path;
  void* handle;
  const service_t* service;
} plugin_t;

/* RTLD_GLOBAL is the hard case: it offers this plugin's symbols to the next. */
static void start(plugin_t* plugin) {
  plugin->handle = load_plugin(plugin->path, RTLD_GLOBAL);
  plugin->service = dlsym(plugin->handle, "service");
  CHECK(plugin->service);
  plugin->service->start();
}

static void stop(plugin_t* plugin) {
  plugin->service->stop();
  unload_plugin(plugin->handle, plugin->path);
}

static void check_separate(const service_t* one, const service_t* other) {
  CHECK(one->ask_from_task(one->is_in_task));
  CHECK(!one->ask_from_task(other->is_in_task));
  CHECK(one->ask_from_task(other->works));
}

static plugin_t plugins[2];

static void check_both_notice_fork(void) {
  CHECK(plugins[0].service->is_forked());
  CHECK(plugins[1].service->is_forked());
}

int main(int argc, char** argv) {
  CHECK_EQUAL(argc, 3);
  for (int i = 0; i < 2; ++i) {
    plugins[i].path = argv[i + 1];
    start(&plugins[i]);
  }
  for (int round = 0; round < kRounds; ++round) {
    plugin_t* leaving = &plugins[round % 2];
    const service_t* staying = plugins[1 - round % 2].service;
    check_separate(leaving->service, staying);
    check_exit_code(start_child(check_both_notice_fork), 0);
    stop(leaving);
    CHECK(staying->ask_from_task(staying->is_in_task));
    start(leaving);
  }
  for (int i = 0; i < 2; ++i) stop(&plugins[i]);
  return 0;
}
