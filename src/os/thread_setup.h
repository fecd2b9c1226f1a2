// What a new thread would otherwise inherit from whichever submitter happened to start it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "os/opaque.h"

namespace libpool::os {

class ThreadSetup {
 public:
  // Captures the calling thread's settings. docs/plugins.md lists them.
  ThreadSetup();

  // Gives a new thread those settings, or the ones that the whole process has been given since. Thread-safe.
  void applyToThisThread(bool blockHostSignals) const;

  // Whether two threads can run at once, without which spinning only delays the other.
  [[nodiscard]] bool parallel() const { return parallel_; }

 private:
  mutable Opaque<2560> creator_;
  bool parallel_ = false;
};

enum class Signals { kNone, kHost, kAll };

void blockSignals(Signals signals);

// A thread started in this scope is born with the signals blocked, so no handler runs before it has set its mask.
class SignalsBlocked {
 public:
  explicit SignalsBlocked(Signals signals);
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  Opaque<128> previous_;
};

// In this scope the kernel wakes this thread on time. By default it may be 50 us late, to batch wake-ups.
class PunctualSleeps {
 public:
  PunctualSleeps();
  PunctualSleeps(const PunctualSleeps&) = delete;
  PunctualSleeps& operator=(const PunctualSleeps&) = delete;
  ~PunctualSleeps();

 private:
  Opaque<8> previous_;
};

// "<name>-<suffix>", the name cut to fit at a character boundary.
void nameThisThread(std::string_view name, std::string_view suffix);

// 0 gives the system's default, but at least 1 MiB; any other size is rounded up to what a thread can have.
std::size_t resolveStackSize(std::size_t requested);

}  // namespace libpool::os
