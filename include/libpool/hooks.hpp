// A pool's callbacks, and the C functions that call them.
#ifndef LIBPOOL_HOOKS_HPP
#define LIBPOOL_HOOKS_HPP

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>
#include <utility>

#include "options.hpp"
#include "status.hpp"

namespace libpool {
inline namespace wrapper_v0_2 {

/// A pool's callbacks, each optional. Several threads may call one at the same time.
struct Hooks {
  /// Returns a thread that runs entry, or throws. The pool joins it.
  std::function<std::thread(std::function<void()> entry)> spawn_thread{};
  std::function<void()> on_worker_start{};
  std::function<void()> on_worker_exit{};
  /// Throwing aborts the task.
  std::function<void()> before_task{};
  /// message is what() of the exception that aborted the task.
  std::function<void(Status outcome, std::string_view message)> after_task{};
  /// Picks the policy for one submit that found the pool full. Throwing rejects.
  std::function<WhenFull(const libpool_task_t& task)> on_full{};
  std::function<void()> on_terminated{};
};

namespace detail {

// The context of a pool's callbacks. The Pool holds it, and it holds itself until the pool terminates, because a pool
// that is destroyed by its own task goes on calling hooks after the Pool is gone.
struct HookContext {
  Hooks hooks;
  std::shared_ptr<HookContext> until_terminated;

  static Hooks& of(void* context) { return static_cast<HookContext*>(context)->hooks; }

  // Installs only the hooks that are set, so the others cost nothing.
  void install(libpool_options_t& out) {
    out.context = this;
    if (hooks.spawn_thread) {
      out.spawn_thread = spawn_thread;
      out.join_thread = join_thread;
    }
    if (hooks.on_worker_start) out.on_worker_start = [](void* context) { of(context).on_worker_start(); };
    if (hooks.on_worker_exit) out.on_worker_exit = [](void* context) { of(context).on_worker_exit(); };
    if (hooks.before_task) out.before_task = [](void* context, void*) { of(context).before_task(); };
    if (hooks.after_task) {
      out.after_task = [](void* context, void*, libpool_status_t outcome, int, const char* text) {
        of(context).after_task(Status{outcome}, text != nullptr ? text : "");
      };
    }
    if (hooks.on_full) {
      out.on_full = [](void* context, const libpool_task_t* task) {
        return static_cast<std::uint32_t>(of(context).on_full(*task));
      };
    }
    out.on_terminated = [](void* context) {
      const std::shared_ptr<HookContext> self = std::move(static_cast<HookContext*>(context)->until_terminated);
      if (self->hooks.on_terminated) self->hooks.on_terminated();
    };
  }

  static int spawn_thread(void* context, libpool_run_fn entry, void* entry_arg, void** out) {
    auto thread = std::make_unique<std::thread>();  // first, so that nothing can fail once the thread runs
    *thread = of(context).spawn_thread([entry, entry_arg] { entry(entry_arg); });
    if (!thread->joinable()) return 1;
    *out = thread.release();
    return 0;
  }

  static void join_thread(void*, void* thread) {
    std::unique_ptr<std::thread>(static_cast<std::thread*>(thread))->join();
  }
};

}  // namespace detail

}  // namespace wrapper_v0_2
}  // namespace libpool

#endif
