// Internal: one half of a join. It lies on the caller's stack and borrows its callable.
#ifndef LIBPOOL_JOIN_HPP
#define LIBPOOL_JOIN_HPP

#include <exception>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "callable.hpp"

namespace libpool {
inline namespace wrapper_v0_2 {

namespace detail {

template <class F>
using HalfValue = std::conditional_t<std::is_void_v<Returned<F>>, std::monostate, Returned<F>>;

template <class F>
class Half {
 public:
  explicit Half(F& callable) : callable_(callable) { check_not_null(callable); }

  static int run(void* arg) {
    Half& half = *static_cast<Half*>(arg);
    try {
      if constexpr (std::is_void_v<Returned<F>>) {
        half.callable_();
        half.value_.emplace();
      } else {
        half.value_.emplace(half.callable_());
      }
    } catch (...) {
      half.exception_ = std::current_exception();  // null during pthread_exit
      throw;                                       // the join reports the abort, and pthread_exit goes on unwinding
    }
    return 0;
  }

  void rethrow_if_it_threw() const {
    if (exception_) std::rethrow_exception(exception_);
  }

  // Only after a join that succeeded.
  HalfValue<F>&& take() { return *std::move(value_); }  // NOLINT(bugprone-unchecked-optional-access)

 private:
  F& callable_;
  // Written by the thread that runs this half, and read once libpool_join has returned.
  std::optional<HalfValue<F>> value_;
  std::exception_ptr exception_;
};

// Out of line, to keep the frames of a recursive join small.
template <class First, class Second>
[[noreturn, gnu::cold, gnu::noinline]] void throw_from_join(libpool_status_t status, const Half<First>& first,
                                                            const Half<Second>& second) {
  first.rethrow_if_it_threw();
  second.rethrow_if_it_threw();
  throw Error(Status{status});
}

}  // namespace detail

}  // namespace wrapper_v0_2
}  // namespace libpool

#endif
