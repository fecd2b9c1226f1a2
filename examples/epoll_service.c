/* An event loop that hands blocking work to a pool, collects the results through libpool_group_fd, and drains on
 * SIGTERM.
 *
 * It serves UDP on a loopback port that it prints. A request is a number of milliseconds for which the work blocks:
 *
 *   echo 250 | nc -u -w1 127.0.0.1 PORT        answers "250: LIBPOOL_OK"
 *
 * The loop never blocks on the pool: overload is answered with LIBPOOL_FULL. The first SIGTERM or SIGINT refuses new
 * requests and finishes the accepted ones; a second cancels them. Either way each accepted request is answered. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <libpool.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WORKERS = 4, BACKLOG = 16, LONGEST_MILLISECONDS = 3600 * 1000 };

struct service {
  libpool_t* pool;
  libpool_group_t* requests;
  int socket;
  int signals;
  bool draining;
};

/* The pool keeps a copy of each request, which comes back through libpool_future_arg. */
struct request {
  struct sockaddr_in client;
  long milliseconds;
};

static int must(int result, const char* call) {
  if (result < 0) {
    perror(call);
    exit(1);
  }
  return result;
}

static void must_succeed(libpool_status_t status) {
  if (status != LIBPOOL_OK) {
    fprintf(stderr, "epoll_service: %s\n", libpool_status_message(status));
    exit(1);
  }
}

/* Runs on a worker. Put the database query or the disk read here. */
static int handle(void* arg, void** result) {
  (void)result;
  const struct request* request = arg;
  return libpool_sleep(request->milliseconds * LIBPOOL_MILLISECOND);
}

static void answer(const struct service* service, const struct request* request, libpool_status_t outcome) {
  char text[64];
  const int length = snprintf(text, sizeof text, "%ld: %s\n", request->milliseconds, libpool_status_name(outcome));
  const struct sockaddr* client = (const struct sockaddr*)&request->client;
  if (sendto(service->socket, text, (size_t)length, 0, client, sizeof request->client) < 0) perror("sendto");
}

static bool parse(const char* text, long* milliseconds) {
  char* end;
  *milliseconds = strtol(text, &end, 10);
  return isdigit((unsigned char)*text) && end[strspn(end, " \r\n")] == '\0' && *milliseconds <= LONGEST_MILLISECONDS;
}

static void accept_request(const struct service* service) {
  struct request request = {0};
  char text[32] = "";
  socklen_t address_size = sizeof request.client;
  const ssize_t length =
      recvfrom(service->socket, text, sizeof text - 1, MSG_TRUNC, (struct sockaddr*)&request.client, &address_size);
  if (length < 0) return;

  libpool_task_t task = LIBPOOL_TASK_INIT;
  task.call = handle;
  task.arg = &request;
  task.arg_size = sizeof request;
  task.group = service->requests;
  const bool valid = (size_t)length == strlen(text) && parse(text, &request.milliseconds);
  const libpool_status_t status = valid ? libpool_submit_task(service->pool, &task, NULL) : LIBPOOL_INVALID;
  if (status != LIBPOOL_OK) answer(service, &request, status);
}

/* Returns whether any request is still in the pool. */
static bool answer_finished(const struct service* service) {
  libpool_future_t* future;
  libpool_status_t status;
  while ((status = libpool_group_next(service->requests, 0, &future)) == LIBPOOL_OK) {
    answer(service, libpool_future_arg(future), libpool_future_get(future, 0, NULL));
    libpool_future_release(future);
  }
  return status != LIBPOOL_EMPTY;
}

static void handle_signal(struct service* service) {
  struct signalfd_siginfo info;
  must((int)read(service->signals, &info, sizeof info), "read");
  if (service->draining) {
    libpool_shutdown_now(service->pool, NULL, NULL);
  } else {
    libpool_shutdown(service->pool);
    service->draining = true;
    puts("draining");
  }
}

/* Call it before creating the pool, whose threads take the creator's signal mask. */
static int open_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGTERM);
  sigaddset(&set, SIGINT);
  must(sigprocmask(SIG_BLOCK, &set, NULL), "sigprocmask");
  return must(signalfd(-1, &set, SFD_CLOEXEC), "signalfd");
}

static int open_socket(void) {
  const int fd = must(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket");
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  must(bind(fd, (struct sockaddr*)&address, size), "bind");
  must(getsockname(fd, (struct sockaddr*)&address, &size), "getsockname");
  printf("listening on UDP 127.0.0.1:%d\n", ntohs(address.sin_port));
  return fd;
}

static void watch(int epoll, int fd) {
  struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
  must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

int main(void) {
  setlinebuf(stdout);
  struct service service = {.signals = open_signals()};
  service.socket = open_socket();

  libpool_options_t options = LIBPOOL_OPTIONS_INIT;
  options.core_threads = WORKERS;
  options.queue_capacity = BACKLOG;
  options.name = "service";
  int finished;
  must_succeed(libpool_create(&options, &service.pool));
  must_succeed(libpool_group_create(LIBPOOL_GROUP_COLLECT, &service.requests));
  must_succeed(libpool_group_fd(service.requests, &finished));

  const int epoll = must(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
  watch(epoll, service.socket);
  watch(epoll, service.signals);
  watch(epoll, finished);

  /* `finished` only wakes the loop. It is never read: libpool_group_next resets it. */
  while (answer_finished(&service) || !service.draining) {
    struct epoll_event event;
    if (epoll_wait(epoll, &event, 1, -1) != 1) continue; /* EINTR, after a stop and continue */
    if (event.data.fd == service.socket) accept_request(&service);
    if (event.data.fd == service.signals) handle_signal(&service);
  }

  libpool_destroy(service.pool);
  libpool_group_release(service.requests);
  close(epoll);
  close(service.socket);
  close(service.signals);
  puts("drained");
  return 0;
}
