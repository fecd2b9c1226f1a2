// Internal: how a task's value or exception travels in a C future's result pointer.
#ifndef LIBPOOL_RESULT_HPP
#define LIBPOOL_RESULT_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <type_traits>
#include <utility>

namespace libpool {
inline namespace wrapper_v0_2 {

namespace detail {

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

}  // namespace detail

}  // namespace wrapper_v0_2
}  // namespace libpool

#endif
