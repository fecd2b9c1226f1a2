#include "os/thread_setup.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

#include "os/checkers.h"
#include "os/linux/inheritance.h"
#include "os/linux/undisturbed.h"

namespace libpool::os {
namespace {

constexpr TimerSlack kLeastSlack{1};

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

struct Creator {
  sigset_t mask = currentMask();
  FromCreatorOrProcess<Affinity> affinity;
  FromCreatorOrProcess<Niceness> niceness;
  FromCreatorOrProcess<SchedulingPolicy> policy;
  FromCreatorOrProcess<IoPriority> ioPriority;
  FromCreator<TimerSlack> timerSlack;
  FromCreator<MemoryPolicy> memoryPolicy;
  FromCreator<FloatingPointModes> floatingPoint;
};

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

ThreadSetup::ThreadSetup() {
  const KeepErrno keepErrno;
  const checkers::Unobserved unobserved;
  creator_.emplace<Creator>();
  parallel_ = Affinity::read().value_or(Affinity()).count() > 1;
}

void ThreadSetup::applyToThisThread(bool blockHostSignals) const {
  auto& creator = creator_.as<Creator>();
  {
    const checkers::Unobserved unobserved;
    creator.affinity.applyToThisThread();
    // In this order: the right to leave SCHED_IDLE depends on the nice value, and the defaults of the next two on the
    // policy.
    creator.niceness.applyToThisThread();
    creator.policy.applyToThisThread();
    creator.ioPriority.applyToThisThread();
    creator.timerSlack.applyToThisThread();
    creator.memoryPolicy.applyToThisThread();
    creator.floatingPoint.applyToThisThread();
  }
  setMask(withSignals(creator.mask, blockHostSignals ? Signals::kHost : Signals::kNone));
}

void blockSignals(Signals signals) { setMask(withSignals(currentMask(), signals)); }

SignalsBlocked::SignalsBlocked(Signals signals) {
  setMask(withSignals(previous_.emplace<sigset_t>() = currentMask(), signals));
}

SignalsBlocked::~SignalsBlocked() { setMask(previous_.as<sigset_t>()); }

PunctualSleeps::PunctualSleeps() {
  changeTo({kLeastSlack}, previous_.emplace<std::optional<TimerSlack>>() = TimerSlack::read());
}

PunctualSleeps::~PunctualSleeps() { changeTo(previous_.as<std::optional<TimerSlack>>()); }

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
