// libpool for C++17: a header-only wrapper over libpool.h, whose contract holds here unchanged.
//
//   libpool::Pool pool = libpool::Pool::fixed(4);
//   int answer = pool.submit([] { return 6 * 7; }).get();
//
// Callables are moved or copied into the task, and destroyed before the task is reported ended.
// Errors. A call that fails throws libpool::Error. A try_ call returns the refusal as a Status instead, and so does a
//   wait whose status is its answer. Storing a callable can throw std::bad_alloc, or what its constructor throws.
// Threads. Const members are thread-safe. A moved-from handle is empty, and calls on it give Status::invalid.
// pthread_exit unwinds through all code here that calls a task or a hook, so none of it is noexcept.
#ifndef LIBPOOL_HPP
#define LIBPOOL_HPP

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <utility>

#include "libpool.h"

namespace libpool {
// Keeps these symbols apart from the library's own when libpool.a is linked in.
inline namespace wrapper_v0 {

// ---- Statuses and times ----

/// The answer of a call, or how a task ended. Each is the LIBPOOL_ constant of the same name.
enum class Status : libpool_status_t {
  ok = LIBPOOL_OK,
  invalid = LIBPOOL_INVALID,
  no_memory = LIBPOOL_NO_MEMORY,
  no_thread = LIBPOOL_NO_THREAD,
  full = LIBPOOL_FULL,
  shut_down = LIBPOOL_SHUT_DOWN,
  timeout = LIBPOOL_TIMEOUT,
  deadlock = LIBPOOL_DEADLOCK,
  interrupted = LIBPOOL_INTERRUPTED,
  empty = LIBPOOL_EMPTY,
  forked = LIBPOOL_FORKED,
  failed = LIBPOOL_FAILED,
  aborted = LIBPOOL_ABORTED,
  cancelled = LIBPOOL_CANCELLED,
  expired = LIBPOOL_EXPIRED,
  discarded = LIBPOOL_DISCARDED,
};

/// "LIBPOOL_FULL", for example.
inline const char* name(Status status) { return libpool_status_name(static_cast<libpool_status_t>(status)); }
/// One sentence.
inline const char* message(Status status) { return libpool_status_message(static_cast<libpool_status_t>(status)); }
inline const char* version() { return libpool_version(); }
/// The CPUs this process may use, by its affinity and cgroup quota.
inline std::uint32_t cpu_count() { return libpool_cpu_count(); }

/// A call failed, or a task ended with neither a value nor an exception of its own.
class Error : public std::runtime_error {
 public:
  explicit Error(Status status, const char* reason = nullptr)
      : std::runtime_error(reason != nullptr && *reason != '\0' ? reason : message(status)), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

/// A task that lets this escape after an interrupt ends as cancelled or expired, not as aborted.
class Interrupted : public Error {
 public:
  Interrupted() : Error(Status::interrupted) {}
};

/// Any std::chrono duration, as nanoseconds. It saturates, so hours::max() means forever.
class Duration {
 public:
  constexpr Duration() = default;
  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> time)
      : nanoseconds_(saturate(std::chrono::duration<long double, std::nano>(time).count())) {}
  constexpr std::int64_t nanoseconds() const { return nanoseconds_; }

 private:
  static constexpr std::int64_t saturate(long double count) {
    if (count >= static_cast<long double>(INT64_MAX)) return INT64_MAX;
    return count > static_cast<long double>(INT64_MIN) ? static_cast<std::int64_t>(count) : INT64_MIN;
  }

  std::int64_t nanoseconds_ = 0;
};

// Constants here are hidden: GCC would export them as unique symbols, and a plugin that has one is never unloaded.
[[gnu::visibility("hidden")]] inline constexpr Duration forever = std::chrono::nanoseconds(LIBPOOL_FOREVER);

// ---- Options ----

/// What a submit does when the queue declines and the pool is at max_threads.
enum class WhenFull : std::uint32_t {
  unset = LIBPOOL_WHEN_FULL_DEFAULT,  ///< in a task or from on_full: as the pool says; in a pool: reject
  reject = LIBPOOL_WHEN_FULL_REJECT,
  caller_runs = LIBPOOL_WHEN_FULL_CALLER_RUNS,
  discard = LIBPOOL_WHEN_FULL_DISCARD,
  discard_oldest = LIBPOOL_WHEN_FULL_DISCARD_OLDEST,
  block = LIBPOOL_WHEN_FULL_BLOCK,
};

enum class Queue : std::uint32_t {
  fifo = LIBPOOL_QUEUE_FIFO,
  priority = LIBPOOL_QUEUE_PRIORITY,
  handoff = LIBPOOL_QUEUE_HANDOFF,
};

enum class Repeat : std::uint32_t {
  fixed_rate = LIBPOOL_REPEAT_FIXED_RATE,    ///< on the period's grid; missed runs collapse into one
  fixed_delay = LIBPOOL_REPEAT_FIXED_DELAY,  ///< one period after the last run ended
  catch_up = LIBPOOL_REPEAT_CATCH_UP,        ///< on the grid; every missed run is made
};

/// A pool's settings: the fields and flags of libpool_options_t.
struct Options {
  std::uint32_t core_threads = 0;                  ///< both 0: cpu_count()
  std::uint32_t max_threads = 0;                   ///< 0: core_threads
  Duration keep_alive = std::chrono::seconds(60);  ///< zero: an idle worker leaves at once
  std::uint64_t queue_capacity = 0;                ///< 0: unbounded
  std::uint64_t stack_size = 0;                    ///< 0: the system's, but at least 1 MiB
  Queue queue = Queue::fifo;
  WhenFull when_full = WhenFull::unset;
  bool core_timeout = false;
  bool grow_first = false;
  bool serial = false;
  bool block_signals = false;
  std::string name{};  ///< empty: "pool"
};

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

/// One task's settings: the fields and flags of libpool_task_t.
struct TaskOptions {
  Duration delay{};
  Duration period = forever;  ///< forever: once; else it must be positive
  Repeat repeat = Repeat::fixed_rate;
  Duration timeout = forever;        ///< cancels it with an interrupt, this long after the submit
  Duration block_timeout = forever;  ///< how long WhenFull::block waits
  std::int32_t priority = 0;         ///< higher first; non-zero needs Queue::priority
  WhenFull when_full = WhenFull::unset;
  bool never_inline = false;
};

/// The counters. state is a LIBPOOL_STATE_ constant.
using Stats = libpool_stats_t;

/// How many tasks of a batch were accepted, and why the next one was not.
struct BatchResult {
  std::size_t accepted = 0;
  Status status = Status::ok;
};

namespace detail {

inline void check(Status status) {
  if (status != Status::ok) throw Error(status);
}
inline void check(libpool_status_t status) { check(Status{status}); }

// False if the time ran out.
inline bool check_wait(libpool_status_t status) {
  if (status != LIBPOOL_TIMEOUT) check(status);
  return status == LIBPOOL_OK;
}

// ---- Translating options. In C a zero time means "the default"; here it means zero. ----

inline std::int64_t limit_to_c(Duration limit) {
  return limit.nanoseconds() == LIBPOOL_FOREVER ? 0 : std::max<std::int64_t>(limit.nanoseconds(), 1);
}

inline libpool_task_t to_c(const TaskOptions& options, libpool_group_t* group = nullptr) {
  // Field by field, because GCC on x86 clears a struct of this size with `rep stos`, which takes as long as a submit.
  libpool_task_t task;
  static_assert(sizeof task == 56 + 6 * sizeof(void*), "libpool_task_t has a field that is not set here");
  task.size = sizeof task;
  task.run = nullptr;
  task.call = nullptr;
  task.arg = nullptr;
  task.destroy_arg = task.destroy_result = nullptr;
  task.group = group;
  task.delay_ns = options.delay.nanoseconds();
  const std::int64_t period = options.period.nanoseconds();
  task.period_ns = period == LIBPOOL_FOREVER ? 0 : period == 0 ? -1 : period;  // -1: the pool refuses it
  task.timeout_ns = limit_to_c(options.timeout);
  task.block_timeout_ns = limit_to_c(options.block_timeout);
  task.priority = options.priority;
  task.repeat = static_cast<std::uint32_t>(options.repeat);
  task.when_full = static_cast<std::uint32_t>(options.when_full);
  task.flags = options.never_inline ? std::uint32_t{LIBPOOL_TASK_NEVER_INLINE} : 0;
  return task;
}

[[gnu::visibility("hidden")]] inline constexpr std::pair<bool Options::*, std::uint64_t> pool_flags[] = {
    {&Options::core_timeout, LIBPOOL_POOL_CORE_TIMEOUT},
    {&Options::grow_first, LIBPOOL_POOL_GROW_FIRST},
    {&Options::serial, LIBPOOL_POOL_SERIAL},
    {&Options::block_signals, LIBPOOL_POOL_BLOCK_SIGNALS},
};

// Leaves the callbacks of out alone. out.name may point into options afterwards.
inline void overlay(const Options& options, libpool_options_t& out) {
  out.core_threads = options.core_threads;
  out.max_threads = options.max_threads;
  out.keep_alive_ns = options.keep_alive.nanoseconds() == 0 ? 1 : options.keep_alive.nanoseconds();
  out.queue_capacity = options.queue_capacity;
  out.stack_size = options.stack_size;
  out.queue = static_cast<std::uint32_t>(options.queue);
  out.when_full = static_cast<std::uint32_t>(options.when_full);
  out.flags = 0;
  for (const auto& [field, flag] : pool_flags) {
    if (options.*field) out.flags |= flag;
  }
  if (!options.name.empty()) out.name = options.name.c_str();
}

inline Options from_c(const libpool_options_t& in) {
  Options options;
  options.core_threads = in.core_threads;
  options.max_threads = in.max_threads;
  options.keep_alive = std::chrono::nanoseconds(in.keep_alive_ns);
  options.queue_capacity = in.queue_capacity;
  options.stack_size = in.stack_size;
  options.queue = Queue{in.queue};
  options.when_full = WhenFull{in.when_full};
  for (const auto& [field, flag] : pool_flags) options.*field = (in.flags & flag) != 0;
  if (in.name != nullptr) options.name = in.name;
  return options;
}

inline void check_options(libpool_status_t status, const libpool_options_t& options) {
  if (status == LIBPOOL_INVALID) throw Error(Status::invalid, libpool_options_check(&options));
  check(status);
}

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

// ---- Where a callable lives while its task waits ----

// A lock-free bump allocator, because a malloc on the submitter and a free on a worker cost more than a whole task.
//
// A cursor is the next free byte of an open chunk, or null. The first thread to find a lane unowned owns it for good,
// and moves its cursor with plain stores; threads that find none share one cursor, and move it by exchange.
// Chunks are aligned to their size, so an address names its chunk. A chunk's `held` counts its bytes that have not been
// given back, handed out or not, plus one while it is open. Whoever takes that to zero frees the chunk, so chunks may
// outlive the arena.
class Arena {
 public:
  template <class T>
  static constexpr bool fits = sizeof(T) <= 256 && alignof(T) <= 8;  // NOLINT(misc-redundant-expression)

  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (const std::atomic<char*>& cursor : cursors_) close(cursor.load(std::memory_order_acquire));
  }

  void* allocate(std::size_t size) {
    size = padded(size);
    const std::size_t lane = own_lane();
    std::atomic<char*>& cursor = cursors_[lane];
    // Acquire and release carry a chunk's header to other sharers, and to a later thread with its owner's id.
    char* block = cursor.load(std::memory_order_acquire);
    // Nothing is read through block before the cursor has moved, so a chunk that a sharer has closed does no harm.
    while (room(block) >= size) {
      if (lane != shared_lane) {
        cursor.store(block + size, std::memory_order_release);
        return block;
      }
      if (cursor.compare_exchange_weak(block, block + size, std::memory_order_acquire)) return block;
    }
    return allocate_in_new_chunk(cursor, size);
  }

  static void deallocate(void* block, std::size_t size) { give_back(static_cast<char*>(block), padded(size)); }

 private:
  static constexpr std::size_t chunk_alignment = 4096;
  static constexpr std::size_t chunk_size = chunk_alignment - 16;  // with malloc's header, chunks lie end to end
  static constexpr std::size_t header_size = 64;                   // workers write this line, submitters the rest
  static constexpr std::size_t shared_lane = 8;                    // after those that can be owned

  struct alignas(64) Cursor : std::atomic<char*> {
    Cursor() : atomic(nullptr) {}
  };

  struct Header {
    std::atomic<std::size_t> held{chunk_size - header_size + 1};
  };

  static constexpr std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }
  static std::size_t offset(const char* at) { return reinterpret_cast<std::uintptr_t>(at) % chunk_alignment; }
  static std::size_t room(const char* cursor) { return cursor == nullptr ? 0 : chunk_size - offset(cursor); }

  std::size_t own_lane() {
    const pthread_t self = pthread_self();
    for (std::size_t lane = 0; lane < shared_lane; ++lane) {
      pthread_t owner = owners_[lane].load(std::memory_order_relaxed);
      if (owner == self || (owner == pthread_t{} && owners_[lane].compare_exchange_strong(owner, self))) return lane;
    }
    return shared_lane;
  }

  [[gnu::noinline]] static void* allocate_in_new_chunk(std::atomic<char*>& cursor, std::size_t size) {
    void* chunk = nullptr;
    if (posix_memalign(&chunk, chunk_alignment, chunk_size) != 0) throw std::bad_alloc();
    new (chunk) Header;
    char* block = static_cast<char*>(chunk) + header_size;
    // Publishes this header, and acquires that of the chunk it closes.
    close(cursor.exchange(block + size, std::memory_order_acq_rel));
    return block;
  }

  static void close(char* cursor) {
    if (cursor != nullptr) give_back(cursor, room(cursor) + 1);
  }

  static void give_back(char* at, std::size_t bytes) {
    auto* header = reinterpret_cast<Header*>(at - offset(at));
    // Orders every thread's use of the chunk before the free.
    if (header->held.fetch_sub(bytes, std::memory_order_acq_rel) == bytes) std::free(header);
  }

  std::array<std::atomic<pthread_t>, shared_lane> owners_{};
  std::array<Cursor, shared_lane + 1> cursors_;
};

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

// ---- Running a callable ----

// What a task leaves in its future.
struct Result {
  virtual ~Result() = default;
  std::exception_ptr exception;
};

template <class T>
struct Value final : Result {
  explicit Value(T&& made) : value(std::move(made)) {}
  T value;
};

template <class T>
constexpr std::size_t size_of = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may well be a pointer

// A scalar whose top bit is clear travels in the result pointer itself, shifted left and marked by the lowest bit.
template <class T>
constexpr bool may_pack() {
  if constexpr (std::is_scalar_v<T>) return size_of<T> <= sizeof(void*);
  return false;
}

inline bool is_packed(void* result) { return (reinterpret_cast<std::uintptr_t>(result) & 1) != 0; }

inline void destroy_result(void* result) {
  if (!is_packed(result)) delete static_cast<Result*>(result);
}

template <class T>
void* to_result(T value) {
  if constexpr (may_pack<T>()) {
    std::uintptr_t bits = 0;
    std::memcpy(&bits, &value, size_of<T>);
    if (bits <= UINTPTR_MAX / 2) return reinterpret_cast<void*>(bits << 1 | 1);
  }
  return static_cast<Result*>(new Value<T>(std::move(value)));
}

template <class T>
using Got = std::conditional_t<std::is_scalar_v<T>, T, std::add_lvalue_reference_t<T>>;

template <class T>
Got<T> from_result(void* result) {
  if constexpr (may_pack<T>()) {
    if (is_packed(result)) {
      const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(result) >> 1;
      T value{};
      std::memcpy(&value, &bits, size_of<T>);
      return value;
    }
  }
  if constexpr (!std::is_void_v<T>) return static_cast<Value<T>*>(static_cast<Result*>(result))->value;
}

template <class F>
using ResultOf = std::remove_cv_t<std::remove_reference_t<std::invoke_result_t<std::decay_t<F>&>>>;

// In place of a result type: nobody will ask for the value or the exception.
struct Unobserved {};

template <class T, class F>
int run(F& callable, [[maybe_unused]] void** result) {
  try {
    if constexpr (std::is_void_v<T> || std::is_same_v<T, Unobserved>) {
      static_cast<void>(callable());
    } else {
      *result = to_result<T>(callable());
    }
    return 0;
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

template <auto release>
struct Releaser {
  template <class Handle>
  void operator()(Handle* handle) const {
    release(handle);
  }
};

}  // namespace detail

// ---- Tasks and futures ----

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
    if (parts.call(parts.arg, &leftover.result) != 0) throw Error(Status::failed);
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

/// How a task ended, and its value. Destroying it neither waits nor cancels. It may outlive its pool.
template <class T>
class Future {
 public:
  Future() = default;
  explicit operator bool() const { return handle_ != nullptr; }
  libpool_future_t* native_handle() const { return handle_.get(); }

  /// How the task ended, or Status::timeout.
  Status wait(Duration timeout = forever) const {
    return Status{libpool_future_get(native_handle(), timeout.nanoseconds(), nullptr)};
  }

  /// Waits, then returns the value or rethrows the task's exception; any other status is thrown as an Error.
  /// Repeatable. A scalar comes by value, anything else as a reference that is valid as long as this future.
  detail::Got<T> get(Duration timeout = forever) const& {
    void* raw = nullptr;
    const Status status{libpool_future_get(native_handle(), timeout.nanoseconds(), &raw)};
    if (status == Status::aborted) {
      const auto* result = detail::is_packed(raw) ? nullptr : static_cast<detail::Result*>(raw);
      if (result != nullptr && result->exception) std::rethrow_exception(result->exception);
      throw Error(status, libpool_future_message(native_handle()));
    }
    detail::check(status);
    return detail::from_result<T>(raw);
  }

  /// The same, but moves the value out.
  T get(Duration timeout = forever) && {
    return static_cast<std::add_rvalue_reference_t<T>>(std::as_const(*this).get(timeout));
  }

  /// True if this call ended a waiting task. A running one is interrupted if asked, and ends when it returns.
  bool cancel(bool interrupt = true) const { return libpool_future_cancel(native_handle(), interrupt) != 0; }

  /// Calls done(Status) once, on the thread that ends the task, or here if it has ended. One per task.
  template <class Done>
  void on_done(Done&& done) const {
    using F = std::decay_t<Done>;
    auto* stored = new F(std::forward<Done>(done));
    const auto fire = [](void* context, libpool_status_t outcome) {
      (*std::unique_ptr<F>(static_cast<F*>(context)))(Status{outcome});
    };
    const libpool_status_t status = libpool_future_on_done(native_handle(), fire, stored);
    if (status != LIBPOOL_OK) delete stored;
    detail::check(status);
  }

 private:
  friend class PoolRef;
  template <class>
  friend class Group;

  // An out-parameter that hands the reference to its future even if pthread_exit unwinds the call.
  struct Receiver {
    Future& future;
    libpool_future_t* handle = nullptr;
    ~Receiver() { future.handle_.reset(handle); }
  };

  std::unique_ptr<libpool_future_t, detail::Releaser<libpool_future_release>> handle_;
};

// ---- Pools ----

/// Every operation on a pool, without owning it. It is not assignable, so that a Pool cannot be overwritten through it.
class PoolRef {
 public:
  /// Borrows a pool, such as one made by C code.
  explicit PoolRef(libpool_t* handle) : handle_(handle) {}
  // The arena stays behind: a pool that its own task destroys outlives its Pool, and so may this copy.
  PoolRef(const PoolRef& other) : handle_(other.handle_) {}
  PoolRef& operator=(const PoolRef&) = delete;

  explicit operator bool() const { return handle_ != nullptr; }
  libpool_t* native_handle() const { return handle_; }

  /// Runs callable() on the pool and drops its value. It may also be a Task.
  template <class F>
  void execute(F&& callable) const {
    detail::check(try_execute(std::forward<F>(callable)));
  }
  template <class F>
  void execute(F&& callable, const TaskOptions& options) const {
    detail::check(try_execute(std::forward<F>(callable), options));
  }

  /// As execute, but returns a refusal. A refused Task stays as it was; any other rvalue has been consumed.
  template <class F>
  [[nodiscard]] Status try_execute(F&& callable) const {
    if constexpr (detail::fits_in_pointer<std::decay_t<F>>) {
      const Task task = Task::make<detail::Unobserved>(std::forward<F>(callable), nullptr, false);
      return Status{libpool_submit(handle_, task.parts_.call, task.parts_.arg, nullptr)};
    } else {
      return try_execute(std::forward<F>(callable), TaskOptions{});
    }
  }
  template <class F>
  [[nodiscard]] Status try_execute(F&& callable, const TaskOptions& options) const {
    return offer<detail::Unobserved>(std::forward<F>(callable), options, nullptr, nullptr);
  }

  /// Runs callable() on the pool. The future holds what it returns, by value, or what it throws.
  template <class F>
  [[nodiscard]] Future<detail::ResultOf<F>> submit(F&& callable, const TaskOptions& options = {}) const {
    return submit_as<detail::ResultOf<F>>(std::forward<F>(callable), options, nullptr);
  }

  /// Runs callable() once, after delay.
  template <class F>
  Future<detail::ResultOf<F>> schedule(Duration delay, F&& callable) const {
    return submit(std::forward<F>(callable), TaskOptions{delay});
  }

  /// Runs callable() after delay and then every period, until it throws or is cancelled.
  template <class F>
  Future<void> schedule(Duration delay, Duration period, F&& callable, Repeat repeat = Repeat::fixed_rate) const {
    return submit_as<void>(std::forward<F>(callable), TaskOptions{delay, period, repeat}, nullptr);
  }

  /// Submits callable(0) ... callable(count - 1) as tasks, each with its own copy, up to the first refusal.
  template <class F>
  [[nodiscard]] BatchResult try_execute_batch(std::size_t count, const F& callable,
                                              const TaskOptions& options = {}) const {
    libpool_task_t settings = detail::to_c(options);
    BatchResult total;
    while (total.accepted < count && total.status == Status::ok) {
      Batch batch;
      const std::size_t length = std::min(batch.args.size(), count - total.accepted);
      while (batch.length < length) {
        auto bound = [copy = callable, index = total.accepted + batch.length]() mutable { copy(index); };
        Task task = Task::make<detail::Unobserved>(std::move(bound), arena_for(settings), true);
        task.describe(settings);
        batch.destroy = settings.destroy_arg;
        batch.args[batch.length++] = task.release().arg;
      }
      batch.in_flight = 1;
      total.status = Status{libpool_submit_batch(handle_, &settings, batch.args.data(), length, &batch.accepted)};
      batch.in_flight = 0;
      total.accepted += batch.accepted;
    }
    return total;
  }

  /// Calls body(begin, end) on disjoint ranges that cover [0, count), here and on workers, and returns when all have
  /// returned. The first exception stops it and is rethrown. grain 0 picks the range length.
  template <class Body>
  void parallel_for(std::size_t count, Body&& body, std::size_t grain = 0) const {
    struct Loop {
      Body& body;
      std::atomic<bool> threw{false};
      std::exception_ptr exception{};  // written by the thread that set threw
    } loop{body};
    const auto run_range = [](void* arg, std::size_t begin, std::size_t end) {
      Loop& shared = *static_cast<Loop*>(arg);
      try {
        shared.body(begin, end);
      } catch (...) {
        if (!shared.threw.exchange(true)) shared.exception = std::current_exception();
        throw;
      }
      return 0;
    };
    const libpool_status_t status = libpool_parallel_for(handle_, count, grain, run_range, &loop);
    if (loop.exception) std::rethrow_exception(loop.exception);
    detail::check(status);
  }

  /// Starts all core threads.
  void prestart() const { detail::check(libpool_prestart(handle_)); }

  /// The options in force, with sizes resolved.
  Options options() const { return detail::from_c(c_options()); }

  /// Start from options(). Thread counts, keep_alive, queue_capacity, when_full, core_timeout and grow_first may
  /// change.
  void reconfigure(const Options& options) const {
    libpool_options_t changed = c_options();
    detail::overlay(options, changed);
    detail::check_options(libpool_reconfigure(handle_, &changed), changed);
  }

  Stats stats() const {
    Stats counters = LIBPOOL_STATS_INIT;
    detail::check(libpool_get_stats(handle_, &counters));
    return counters;
  }

  /// Waits until every task has ended, except those not yet due. False if the time ran out.
  bool wait_idle(Duration timeout = forever) const {
    return detail::check_wait(libpool_wait_idle(handle_, timeout.nanoseconds()));
  }

  /// Refuses new tasks, cancels periodic ones, and lets the rest run. Does not wait.
  void shutdown() const { libpool_shutdown(handle_); }

  /// Also interrupts running tasks and cancels waiting ones; returns how many those were. Does not wait.
  std::size_t shutdown_now() const { return libpool_shutdown_now(handle_, nullptr, nullptr); }

  /// The same, and hands each waiting task to reclaim(Task), in order. What reclaim throws is ignored.
  template <class Reclaim>
  std::size_t shutdown_now(Reclaim reclaim) const {
    const auto hand_over = [](void* context, const libpool_task_t* task) {
      (*static_cast<Reclaim*>(context))(Task::adopt(*task));
    };
    return libpool_shutdown_now(handle_, hand_over, &reclaim);
  }

  /// Waits until the pool has terminated. False if the time ran out.
  bool await_termination(Duration timeout = forever) const {
    return detail::check_wait(libpool_await_termination(handle_, timeout.nanoseconds()));
  }

 private:
  friend class Pool;
  template <class>
  friend class Group;

  // Owns the callables of a batch that the pool has not accepted.
  struct Batch {
    std::array<void*, 128> args{};
    libpool_destroy_fn destroy = nullptr;
    std::size_t length = 0;
    std::size_t accepted = 0;
    std::size_t in_flight = 0;  // a task that runs inline and exits the thread is the pool's, but not yet counted
    ~Batch() {
      for (std::size_t i = accepted + in_flight; i < length; ++i) destroy(args[i]);
    }
  };

  libpool_options_t c_options() const {
    libpool_options_t current = LIBPOOL_OPTIONS_INIT;
    detail::check(libpool_get_options(handle_, &current));
    return current;
  }

  // Only tasks that leave in the order they came use the arena: one that lingered would keep its whole chunk.
  detail::Arena* arena_for(const libpool_task_t& task) const {
    return task.delay_ns <= 0 && task.period_ns == 0 && task.priority == 0 ? arena_.get() : nullptr;
  }

  template <class T, class F>
  Status offer(F&& callable, const TaskOptions& options, libpool_group_t* group, libpool_future_t** future) const {
    libpool_task_t settings = detail::to_c(options, group);
    if constexpr (std::is_same_v<std::decay_t<F>, Task>) {
      static_assert(std::is_same_v<T, detail::Unobserved>, "a Task has no typed result: use the pool's execute");
      return hand_to_pool(callable, settings, future);
    } else {
      Task task = Task::make<T>(std::forward<F>(callable), arena_for(settings), settings.period_ns != 0);
      return hand_to_pool(task, settings, future);
    }
  }

  Status hand_to_pool(Task& task, libpool_task_t& settings, libpool_future_t** future) const {
    task.describe(settings);
    // Let go first: if the task runs inline and exits the thread, the pool destroys it and the call never returns.
    const Task::Parts parts = task.release();
    const Status status{libpool_submit_task(handle_, &settings, future)};
    if (status != Status::ok) task.parts_ = parts;
    return status;
  }

  template <class T, class F>
  Future<T> submit_as(F&& callable, const TaskOptions& options, libpool_group_t* group) const {
    Future<T> future;
    {
      typename Future<T>::Receiver receiver{future};
      detail::check(offer<T>(std::forward<F>(callable), options, group, &receiver.handle));
    }
    return future;
  }

  libpool_t* handle_;
  std::unique_ptr<detail::Arena> arena_;  // only a Pool has one
};

/// Owns a pool. Declare it after whatever its tasks use, since its destructor waits for them.
class Pool : public PoolRef {
 public:
  /// One thread for each usable CPU, and an unbounded queue.
  Pool() : Pool(Options{}) {}

  /// If options are invalid, the Error names the field and the remedy.
  explicit Pool(const Options& options, Hooks hooks = {}) : Pool(Uncreated{}) {
    hooks_.reset(new detail::HookContext{std::move(hooks), nullptr});  // make_shared brings a unique symbol
    libpool_options_t settings = LIBPOOL_OPTIONS_INIT;
    detail::overlay(options, settings);
    hooks_->install(settings);
    detail::check_options(libpool_create(&settings, &handle_), settings);
    hooks_->until_terminated = hooks_;
  }

  /// 0: cpu_count().
  static Pool fixed(std::uint32_t threads) { return create(libpool_create_fixed, threads); }
  /// Runs its tasks one at a time, in order.
  static Pool single() { return create(libpool_create_single); }
  /// Starts a thread whenever none is free, and queues nothing. 0: no limit.
  static Pool cached(std::uint32_t max_threads = 0) { return create(libpool_create_cached, max_threads); }

  Pool(Pool&& other) noexcept : PoolRef(nullptr) { swap(other); }
  Pool& operator=(Pool&& other) noexcept {
    Pool replaced(std::move(other));
    swap(replaced);
    return *this;
  }
  ~Pool() { close(); }

  /// What the destructor does: cancels timers, lets the other tasks finish, joins the threads and empties this.
  /// From the pool's own task it returns at once, and the pool frees itself later.
  void close() {
    libpool_destroy(handle_);  // tasks may use this Pool until it returns
    handle_ = nullptr;
    arena_.reset();
    hooks_.reset();
  }

 private:
  struct Uncreated {};
  explicit Pool(Uncreated) : PoolRef(nullptr) { arena_ = std::make_unique<detail::Arena>(); }

  template <class Create, class... Args>
  static Pool create(Create c_create, Args... args) {
    Pool pool(Uncreated{});
    detail::check(c_create(args..., &pool.handle_));
    return pool;
  }

  void swap(Pool& other) noexcept {
    std::swap(handle_, other.handle_);
    arena_.swap(other.arena_);
    hooks_.swap(other.hooks_);
  }

  std::shared_ptr<detail::HookContext> hooks_;
};

// ---- Groups ----

/// Asks a Group to keep its ended members for next() and fd().
struct Collect {};
[[gnu::visibility("hidden")]] inline constexpr Collect collect{};

/// Tasks that return T, on any pools, to wait for or cancel together. Destroying it neither waits nor cancels.
template <class T = void>
class Group {
 public:
  Group() : Group(std::uint32_t{0}) {}
  explicit Group(Collect) : Group(std::uint32_t{LIBPOOL_GROUP_COLLECT}) {}
  libpool_group_t* native_handle() const { return handle_.get(); }

  /// Runs callable() on pool as a member.
  template <class F>
  void execute(const PoolRef& pool, F&& callable, const TaskOptions& options = {}) const {
    detail::check(try_execute(pool, std::forward<F>(callable), options));
  }
  template <class F>
  [[nodiscard]] Status try_execute(const PoolRef& pool, F&& callable, const TaskOptions& options = {}) const {
    if (handle_ == nullptr) return Status::invalid;
    return pool.offer<T>(std::forward<F>(callable), options, native_handle(), nullptr);
  }
  /// The future shares its value with the one that next() gives for the same member.
  template <class F>
  [[nodiscard]] Future<T> submit(const PoolRef& pool, F&& callable, const TaskOptions& options = {}) const {
    if (handle_ == nullptr) throw Error(Status::invalid);
    return pool.submit_as<T>(std::forward<F>(callable), options, native_handle());
  }

  /// Waits until no member is left. Status::ok, the first other outcome that a member has had, or Status::timeout.
  [[nodiscard]] Status wait(Duration timeout = forever) const {
    return Status{libpool_group_wait(native_handle(), timeout.nanoseconds())};
  }

  /// The next member to end; an empty future if none is left or the time ran out. Needs collect.
  Future<T> next(Duration timeout = forever) const {
    libpool_future_t* ended = nullptr;
    const libpool_status_t status = libpool_group_next(native_handle(), timeout.nanoseconds(), &ended);
    if (status != LIBPOOL_EMPTY) detail::check_wait(status);
    Future<T> future;
    future.handle_.reset(ended);
    return future;
  }

  /// For event loops: readable while next() has one ready. The group closes it. Needs collect.
  int fd() const {
    int descriptor = -1;
    detail::check(libpool_group_fd(native_handle(), &descriptor));
    return descriptor;
  }

  /// Cancels every member, and refuses later ones with Status::cancelled.
  void cancel(bool interrupt = true) const { libpool_group_cancel(native_handle(), interrupt); }

 private:
  explicit Group(std::uint32_t flags) {
    libpool_group_t* created = nullptr;
    detail::check(libpool_group_create(flags, &created));
    handle_.reset(created);
  }

  std::unique_ptr<libpool_group_t, detail::Releaser<libpool_group_release>> handle_;
};

// ---- Inside a task ----

namespace this_task {

/// The pool whose task this thread is running; empty outside a task.
inline PoolRef pool() { return PoolRef(libpool_current()); }
/// The worker's index in its pool, or -1 on any other thread.
inline std::int32_t worker_index() { return libpool_worker_index(); }
inline bool interrupted() { return libpool_interrupted() != 0; }
inline void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}
/// Throws Interrupted as soon as the task is interrupted.
inline void sleep_for(Duration time) {
  if (libpool_sleep(time.nanoseconds()) == LIBPOOL_INTERRUPTED) throw Interrupted();
}

/// While this lives, an interrupt calls wake() on the interrupter's thread, to unblock the task. One at a time.
template <class Wake>
class [[nodiscard]] OnInterrupt {
 public:
  explicit OnInterrupt(Wake wake) : wake_(std::move(wake)) {
    detail::check(libpool_on_interrupt([](void* self) { static_cast<OnInterrupt*>(self)->wake_(); }, this));
  }
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt() { libpool_on_interrupt(nullptr, nullptr); }

 private:
  Wake wake_;
};

}  // namespace this_task
}  // namespace wrapper_v0
}  // namespace libpool

#endif
