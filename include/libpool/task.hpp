// How a callable becomes a C task: where it is stored, and how it is run.
#ifndef LIBPOOL_TASK_HPP
#define LIBPOOL_TASK_HPP

#include <climits>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "arena.hpp"
#include "result.hpp"
#include "status.hpp"

namespace libpool {
inline namespace wrapper_v0 {

namespace detail {

// Such a callable is copied out of the pointer for its run, so a periodic one would forget its changes.
template <class F>
inline constexpr bool fits_in_pointer = std::is_trivially_copyable_v<F> && sizeof(F) <= sizeof(void*);

template <class F>
void destroy_on_heap(void* arg) {
  delete static_cast<F*>(arg);
}

template <class F>
void destroy_in_arena(void* arg) {
  static_cast<F*>(arg)->~F();
  Arena::deallocate(arg, sizeof(F));
}

template <class F>
using ResultOf = std::remove_cv_t<std::remove_reference_t<std::invoke_result_t<std::decay_t<F>&>>>;

// In place of a result type: nobody will ask for the value or the exception.
struct Unobserved {};

// What a callable with no value to show returns to the pool once it has been told of its interrupt.
[[gnu::visibility("hidden")]] inline constexpr int returned_after_interrupt = INT_MIN;

template <class T, class F>
int run(F& callable, [[maybe_unused]] void** result) {
  try {
    if constexpr (std::is_void_v<T> || std::is_same_v<T, Unobserved>) {
      static_cast<void>(callable());
      return libpool_told_of_interrupt() != 0 ? returned_after_interrupt : 0;
    } else {
      *result = to_result<T>(callable());
      return 0;
    }
  } catch (const Interrupted&) {
    return 1;
  } catch (...) {
    if constexpr (!std::is_same_v<T, Unobserved>) {
      auto* thrown = new (std::nothrow) Result;
      if (thrown != nullptr) thrown->exception = std::current_exception();  // null during pthread_exit
      *result = thrown;
    }
    throw;  // the pool records the abort, and pthread_exit goes on unwinding
  }
}

template <class T, class F>
int run_pointed_to(void* arg, void** result) {
  return run<T>(*static_cast<F*>(arg), result);
}

template <class T, class F>
int run_from_pointer_bits(void* arg, void** result) {
  alignas(F) unsigned char bytes[sizeof(F)];
  std::memcpy(bytes, &arg, sizeof(F));
  return run<T>(*std::launder(reinterpret_cast<F*>(bytes)), result);
}

}  // namespace detail

/// A task that no pool holds: one handed back by shutdown_now, or one kept so that a refused submit can be retried.
class Task {
 public:
  Task() = default;
  template <class F, class = std::enable_if_t<!std::is_same_v<std::decay_t<F>, Task>>>
  explicit Task(F&& callable) : Task(make<detail::Unobserved>(std::forward<F>(callable), nullptr, true)) {}
  Task(Task&& other) noexcept : parts_(other.release()) {}
  Task& operator=(Task&& other) noexcept {
    Task replaced(std::move(other));
    std::swap(parts_, replaced.parts_);
    return *this;
  }
  ~Task() {
    if (parts_.destroy_arg != nullptr) parts_.destroy_arg(parts_.arg);
  }

  /// False once it has been moved from, accepted by a pool, or run.
  explicit operator bool() const { return parts_.run != nullptr || parts_.call != nullptr; }

  /// Runs it on this thread and empties it. Its value is dropped and its exception passes through.
  void run() {
    if (!*this) throw Error(Status::invalid, "The task is empty.");
    const Task task(std::move(*this));
    const Parts& parts = task.parts_;
    if (parts.run != nullptr) return parts.run(parts.arg);
    struct Leftover {  // the call may leave a result even if it throws
      libpool_destroy_fn destroy;
      void* result = nullptr;
      ~Leftover() {
        if (result != nullptr && destroy != nullptr) destroy(result);
      }
    } leftover{parts.destroy_result};
    const int code = parts.call(parts.arg, &leftover.result);
    // Here an interrupt is that of the calling task, whose own outcome reports it.
    if (code != 0 && code != detail::returned_after_interrupt) throw Error(Status::failed);
  }

 private:
  friend class PoolRef;

  struct Parts {
    libpool_run_fn run = nullptr;
    libpool_call_fn call = nullptr;
    void* arg = nullptr;
    libpool_destroy_fn destroy_arg = nullptr;
    libpool_destroy_fn destroy_result = nullptr;
  };

  // Stores callable in the pointer itself, else in arena (which may be null), else on the heap.
  template <class T, class Callable>
  static Task make(Callable&& callable, [[maybe_unused]] detail::Arena* arena, [[maybe_unused]] bool may_repeat) {
    using F = std::decay_t<Callable>;
    static_assert(std::is_invocable_v<F&>, "a task must be callable with no arguments");
    if constexpr (std::is_pointer_v<std::remove_reference_t<Callable>>) {
      if (callable == nullptr) throw Error(Status::invalid, "The task's function is null.");
    }
    Task task;
    Parts& parts = task.parts_;
    if constexpr (!std::is_same_v<T, detail::Unobserved>) parts.destroy_result = detail::destroy_result;
    if constexpr (detail::fits_in_pointer<F>) {
      if (!may_repeat) {
        const F copy(std::forward<Callable>(callable));
        if constexpr (!std::is_empty_v<F>) std::memcpy(&parts.arg, std::addressof(copy), sizeof(F));
        parts.call = detail::run_from_pointer_bits<T, F>;
        return task;
      }
    }
    parts.call = detail::run_pointed_to<T, F>;
    if constexpr (detail::Arena::fits<F> && std::is_nothrow_move_constructible_v<F>) {
      if (arena != nullptr) {
        F copy(std::forward<Callable>(callable));  // may throw, so it comes before the allocation
        parts.arg = ::new (arena->allocate(sizeof(F))) F(std::move(copy));
        parts.destroy_arg = detail::destroy_in_arena<F>;
        return task;
      }
    }
    parts.arg = new F(std::forward<Callable>(callable));
    parts.destroy_arg = detail::destroy_on_heap<F>;
    return task;
  }

  static Task adopt(const libpool_task_t& from) {
    Task task;
    task.parts_ = {from.run, from.call, from.arg, from.destroy_arg, from.destroy_result};
    return task;
  }

  void describe(libpool_task_t& out) const {
    out.run = parts_.run;
    out.call = parts_.call;
    out.arg = parts_.arg;
    out.destroy_arg = parts_.destroy_arg;
    out.destroy_result = parts_.destroy_result;
  }

  Parts release() { return std::exchange(parts_, Parts{}); }

  Parts parts_;
};

}  // namespace wrapper_v0
}  // namespace libpool

#endif
