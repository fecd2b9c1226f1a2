// The optional parts of a task record, which lie behind it in the same block.
#pragma once

#include "libpool.h"
#include "os/system.h"
#include "task/list.h"

namespace libpool {

class Group;
class LocalWork;
class TaskRecord;

struct Destroyers {
  const libpool_destroy_fn argument;
  const libpool_destroy_fn result;
};

struct Membership {  // guarded by the group's locks
  Link<TaskRecord> link;
  Group* const group;
  std::uint64_t number = 0;  // of its joining
};

struct PriorityNode {  // guarded by the pool's take lock
  Link<TaskRecord> ring;
  const std::int32_t priority;
  std::uint32_t arrival = 0;  // wraps around
  TaskRecord* lower = nullptr;
  TaskRecord* higher = nullptr;
};

struct Timing {  // guarded by the pool's submit lock, except for `due`
  static constexpr std::uint32_t kNowhere = UINT32_MAX;
  static constexpr os::Nanos kNotWaiting = -1;

  // Any thread may move it later without the lock. The heap keeps the old time until that comes.
  os::Atomic<os::Nanos> due{kNotWaiting};
  std::uint32_t order = 0;            // wraps around
  std::uint32_t position = kNowhere;  // among the delays
};

struct Expiry {                               // guarded by the pool's submit lock
  os::Nanos deadline = os::kForever;          // constant once the task is accepted
  std::uint32_t position = Timing::kNowhere;  // among the deadlines
};

struct Series {  // guarded by the pool's submit lock
  Link<TaskRecord> link;
  const os::Nanos period;
  const std::uint32_t repeat;
  os::Nanos due = 0;
};

// The copy lies behind the last part, or in `heapBlock`.
struct OwnedArgument {
  const std::uint64_t size;
  void* const heapBlock;
};

// The worker with which the task waits, or null if it went to the pool's queue. Once set, it is cleared only under the
// submit lock.
struct Residence {
  LocalWork* work = nullptr;
};

}  // namespace libpool
