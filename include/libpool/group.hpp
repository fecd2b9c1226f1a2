// Waiting for many tasks, or cancelling them together.
#ifndef LIBPOOL_GROUP_HPP
#define LIBPOOL_GROUP_HPP

#include <cstdint>
#include <memory>
#include <utility>

#include "future.hpp"
#include "options.hpp"
#include "pool.hpp"

namespace libpool {
inline namespace wrapper_v0_2 {

/// Asks a Group to keep its ended members for next() and fd().
struct Collect {};
[[gnu::visibility("hidden")]] inline constexpr Collect collect{};

/// Asks a Group to cancel itself, with an interrupt, when a member fails or throws.
struct FailFast {};
[[gnu::visibility("hidden")]] inline constexpr FailFast fail_fast{};

/// Tasks that return T, on any pools, to wait for or cancel together. Destroying it neither waits nor cancels.
template <class T = void>
class Group {
 public:
  Group() : Group(std::uint32_t{0}) {}
  explicit Group(Collect) : Group(std::uint32_t{LIBPOOL_GROUP_COLLECT}) {}
  explicit Group(FailFast) : Group(std::uint32_t{LIBPOOL_GROUP_FAIL_FAST}) {}
  Group(Collect, FailFast) : Group(std::uint32_t{LIBPOOL_GROUP_COLLECT | LIBPOOL_GROUP_FAIL_FAST}) {}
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

  /// Waits until no member is left, or gives Status::timeout. Returns the first failure that a member has had, else the
  /// first other outcome that is not Status::ok. A submit that cancel() refused counts as Status::cancelled.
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

}  // namespace wrapper_v0_2
}  // namespace libpool

#endif
