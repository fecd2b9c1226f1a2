// Submitting to a pool, tuning it, and owning it.
#ifndef LIBPOOL_POOL_HPP
#define LIBPOOL_POOL_HPP

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "arena.hpp"
#include "future.hpp"
#include "hooks.hpp"
#include "options.hpp"
#include "task.hpp"

namespace libpool {
inline namespace wrapper_v0 {

/// The counters. state is a LIBPOOL_STATE_ constant.
using Stats = libpool_stats_t;

/// How many tasks of a batch were accepted, and why the next one was not.
struct BatchResult {
  std::size_t accepted = 0;
  Status status = Status::ok;
};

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
  /// A range that is told of an interrupt and returns stops it too, and Interrupted is thrown.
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
      return libpool_told_of_interrupt();
    };
    const libpool_status_t status = libpool_parallel_for(handle_, count, grain, run_range, &loop);
    if (loop.exception) std::rethrow_exception(loop.exception);
    if (status == LIBPOOL_FAILED) throw Interrupted();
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

}  // namespace wrapper_v0
}  // namespace libpool

#endif
