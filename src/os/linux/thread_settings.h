// The settings that a thread inherits from the one that starts it, and that it can change for itself.
//
// `read` gives nothing if the kernel or a sandbox refuses. `write` changes the calling thread as far as it is allowed.
// A `read` that takes a thread gives what a thread started by that one would have; 0 is the calling thread.
#pragma once

#include <fpu_control.h>
#include <sys/types.h>

#include <array>
#include <climits>
#include <optional>

namespace libpool::os {

// A set of CPUs or nodes, as the kernel takes it.
template <std::size_t kBits>
using BitMask = std::array<unsigned long, kBits / (sizeof(long) * CHAR_BIT)>;

struct Affinity {
  BitMask<8192> cpus{};  // the kernel refuses a mask that is smaller than its own, which is at most this

  static std::optional<Affinity> read(pid_t thread = 0);
  void write() const;
  [[nodiscard]] unsigned count() const;
  bool operator==(const Affinity&) const = default;
};

struct Niceness {
  int value = 0;

  static std::optional<Niceness> read(pid_t thread = 0);
  void write() const;
  bool operator==(const Niceness&) const = default;
};

struct SchedulingPolicy {
  int policy = 0;
  int priority = 0;

  static std::optional<SchedulingPolicy> read(pid_t thread = 0);
  void write() const;
  bool operator==(const SchedulingPolicy&) const = default;
};

struct IoPriority {
  long classAndLevel = 0;

  static std::optional<IoPriority> read(pid_t thread = 0);
  void write() const;
  bool operator==(const IoPriority&) const = default;
};

struct TimerSlack {
  int nanoseconds = 0;

  static std::optional<TimerSlack> read();
  void write() const;
  bool operator==(const TimerSlack&) const = default;
};

struct MemoryPolicy {
  static constexpr std::size_t kMaxNodes = 1024;

  int mode = 0;
  BitMask<kMaxNodes> nodes{};

  static std::optional<MemoryPolicy> read();
  void write() const;
  bool operator==(const MemoryPolicy&) const = default;
};

// Rounding, traps and flush-to-zero. Not through fegetenv, for which users of libpool.a would have to link libm.
struct FloatingPointModes {
  fpu_control_t control = 0;
  unsigned sseControl = 0;

  static std::optional<FloatingPointModes> read();
  void write() const;
  bool operator==(const FloatingPointModes&) const = default;
};

// Writes only what differs: a seccomp filter may kill the process for a call that would have changed nothing.
template <typename Setting>
void changeTo(const std::optional<Setting>& wanted, const std::optional<Setting>& current = Setting::read()) {
  if (wanted && current && *wanted != *current) wanted->write();
}

}  // namespace libpool::os
