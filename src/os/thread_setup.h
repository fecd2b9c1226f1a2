// What a new thread would otherwise inherit from whichever submitter happened to start it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "os/opaque.h"

namespace libpool::os {

class ThreadSetup {
 public:
  // Captures the calling thread's signal mask, CPU affinity and timer slack.
  ThreadSetup();

  void applyToThisThread(bool blockHostSignals) const;

  // Whether two threads can run at once, without which spinning only delays the other.
  [[nodiscard]] bool parallel() const;

 private:
  Opaque<1536> creator_;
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
  int previous_;
};

// "<name>-<suffix>", the name cut to fit at a character boundary.
void nameThisThread(std::string_view name, std::string_view suffix);

// 0 gives the system's default, but at least 1 MiB; any other size is rounded up to what a thread can have.
std::size_t resolveStackSize(std::size_t requested);

}  // namespace libpool::os
