/* An old-style server: one thread, signal handlers, a poll loop, and no knowledge of libpool or C++.
 * It has its plugin scan the files. SIGHUP reloads the plugin and scans again; SIGINT or SIGTERM ends it. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugin.h"

static int signal_pipe[2];
static void* library;
static const plugin_t* plugin;

static void on_signal(int number) {
  const int saved = errno;
  /* A full pipe already has thousands of signals to act on. */
  const ssize_t ignored = write(signal_pipe[1], &number, sizeof number);
  (void)ignored;
  errno = saved;
}

static void handle_signals(void) {
  if (pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0) err(1, "pipe");
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigaction(SIGHUP, &action, NULL);
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

static void load(const char* path) {
  library = dlopen(path, RTLD_NOW);
  plugin = library ? dlsym(library, "plugin") : NULL;
  if (!plugin) errx(1, "%s", dlerror());
  if (plugin->start() != 0) errx(1, "the plugin did not start");
}

static void unload(void) {
  plugin->stop();
  dlclose(library);
}

/* Returns the signal that ended it. */
static int serve(char** files) {
  for (; *files; ++files) {
    if (plugin->scan(*files) != 0) warnx("%s was not scanned", *files);
  }
  for (;;) {
    struct pollfd sources[] = {{.fd = plugin->descriptor(), .events = POLLIN},
                               {.fd = signal_pipe[0], .events = POLLIN}};
    if (sources[0].fd < 0) errx(1, "the plugin has failed");
    if (poll(sources, 2, -1) < 0 && errno != EINTR) err(1, "poll");
    if (sources[0].revents) plugin->report();
    int number;
    if (read(signal_pipe[0], &number, sizeof number) == sizeof number) return number;
  }
}

int main(int argc, char** argv) {
  const int as_daemon = argc > 1 && strcmp(argv[1], "--daemon") == 0;
  if (argc < 3 + as_daemon) errx(2, "usage: plugin_host [--daemon] PLUGIN FILE...");
  const char* plugin_path = argv[1 + as_daemon];
  setvbuf(stdout, NULL, _IOLBF, 0);
  handle_signals();

  /* Like many servers, it starts its plugin first, so that a failure still reaches the terminal and the exit code. */
  load(plugin_path);
  if (as_daemon && daemon(1, 1) != 0) err(1, "daemon");
  printf("serving as process %ld\n", (long)getpid());

  while (serve(argv + 2 + as_daemon) == SIGHUP) {
    unload();
    load(plugin_path);
    puts("reloaded");
  }
  unload();
  puts("stopped");
  return 0;
}
