#include "os/thread_setup.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

namespace libpool::os {
namespace {

sigset_t withSignals(sigset_t mask, Signals signals) {
  if (signals == Signals::kAll) sigfillset(&mask);
  if (signals == Signals::kHost) {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD, SIGALRM, SIGUSR1, SIGUSR2, SIGWINCH, SIGIO}) {
      sigaddset(&mask, signal);
    }
  }
  return mask;
}

sigset_t currentMask() {
  sigset_t mask{};
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return mask;
}

void setMask(const sigset_t& mask) { pthread_sigmask(SIG_SETMASK, &mask, nullptr); }

int timerSlack() { return prctl(PR_GET_TIMERSLACK); }

void setTimerSlack(int nanoseconds) {
  if (nanoseconds > 0) prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(nanoseconds));
}

struct Creator {
  sigset_t mask = currentMask();
  std::array<cpu_set_t, 8> affinity{};  // room for the kernel's limit of 8192 CPUs
  int slack = timerSlack();
};

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

ThreadSetup::ThreadSetup() {
  auto& creator = creator_.emplace<Creator>();
  sched_getaffinity(0, sizeof creator.affinity, creator.affinity.data());
}

void ThreadSetup::applyToThisThread(bool blockHostSignals) const {
  const auto& creator = creator_.as<Creator>();
  // Fails only if none of those CPUs is allowed any more; the inherited set is then the best there is.
  sched_setaffinity(0, sizeof creator.affinity, creator.affinity.data());
  setTimerSlack(creator.slack);
  setMask(withSignals(creator.mask, blockHostSignals ? Signals::kHost : Signals::kNone));
}

bool ThreadSetup::parallel() const {
  const auto& affinity = creator_.as<Creator>().affinity;
  return CPU_COUNT_S(sizeof affinity, affinity.data()) > 1;
}

void blockSignals(Signals signals) { setMask(withSignals(currentMask(), signals)); }

SignalsBlocked::SignalsBlocked(Signals signals) {
  setMask(withSignals(previous_.emplace<sigset_t>() = currentMask(), signals));
}

SignalsBlocked::~SignalsBlocked() { setMask(previous_.as<sigset_t>()); }

PunctualSleeps::PunctualSleeps() : previous_(timerSlack()) { setTimerSlack(1); }

PunctualSleeps::~PunctualSleeps() { setTimerSlack(previous_); }

void nameThisThread(std::string_view name, std::string_view suffix) {
  std::array<char, 16> text{};  // the kernel's limit, with the terminator
  std::size_t length = std::min(name.size(), text.size() - 2 - suffix.size());
  while (length > 0 && length < name.size() && continuesCharacter(name[length])) --length;
  char* end = std::copy_n(name.data(), length, text.data());
  *end++ = '-';
  std::copy(suffix.begin(), suffix.end(), end);
  pthread_setname_np(pthread_self(), text.data());
}

std::size_t resolveStackSize(std::size_t requested) {
  constexpr std::size_t kKiB = 1024;
  constexpr std::size_t kLargestPage = 64 * kKiB;  // the C library would round down
  const std::size_t pages = (requested + kLargestPage - 1) / kLargestPage;
  if (requested != 0) return std::max(pages * kLargestPage, static_cast<std::size_t>(PTHREAD_STACK_MIN));
  std::size_t size = 0;
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) == 0) {
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
  }
  return std::max(size, kKiB * kKiB);
}

}  // namespace libpool::os
