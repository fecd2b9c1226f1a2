// What a thread is doing for a pool. Frames form a stack per thread, one for each task or callback that it is inside.
// They answer "which task am I?", and show which waits could never end. Only that thread touches a frame, except that
// an interrupter who owes it a delivery may use `pool`, `task` and `interrupt`.
#pragma once

#include <cstdint>

#include "os/thread_slot.h"
#include "task/interrupt.h"
#include "task/list.h"

namespace libpool {

class Executor;
class Task;

struct Frame {
  enum class Role : std::uint8_t {
    kCallback,  // in a call that may make callbacks
    kDraining,  // the same, and no waiting task of the pool will end until it goes on
    kTimer,     // the timer thread, which every deadline of the pool depends on
    kRunner,    // a worker, or a thread that runs a task inline: the pool's "own task"
  };

  Frame(Executor& owner, Role part, Task* record = nullptr) : pool(owner), task(record), role(part) {
    os::thread_slot::set(this);
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { os::thread_slot::set(outer); }

  // The innermost frame of this thread that matches, or null.
  template <typename Matches>
  static Frame* find(Matches matches) {
    Frame* frame = innermost();
    while (frame != nullptr && !matches(*frame)) frame = frame->outer;
    return frame;
  }

  static Frame* innermost() { return static_cast<Frame*>(os::thread_slot::get()); }

  static Frame* runningTask() {
    return find([](const Frame& frame) { return frame.running; });
  }

  // `pool` is only compared, so it may be gone.
  static bool inside(const Executor* pool) {
    return find([&](const Frame& frame) { return &frame.pool == pool; }) != nullptr;
  }

  static bool inside(const Executor* pool, Role role) {
    return find([&](const Frame& frame) { return &frame.pool == pool && frame.role == role; }) != nullptr;
  }

  Frame* const outer = innermost();
  Executor& pool;
  Task* task;  // the record that cannot end until this frame goes on, if any
  Role role;
  bool running = false;  // between before_task and after_task
  std::int32_t workerIndex = -1;

  // Set up by the first sleep or on_interrupt of a run.
  bool listening = false;
  bool listensToTask = false;
  bool listensToPool = false;
  Link<Frame> poolListener{this};  // guarded by the pool's submit lock
  Interrupt interrupt;
};

}  // namespace libpool
