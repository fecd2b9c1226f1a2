#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>

namespace libpool::os {

// Room for a value whose type only one system's sources know, so that a portable header need not name it.
template <std::size_t kBytes>
class Opaque {
 public:
  template <typename T>
  T& emplace() {
    static_assert(sizeof(T) <= kBytes && alignof(T) <= alignof(Opaque) && std::is_trivially_destructible_v<T>);
    return *new (bytes_.data()) T();
  }

  template <typename T>
  [[nodiscard]] T& as() {
    return *std::launder(reinterpret_cast<T*>(bytes_.data()));
  }

 private:
  alignas(std::max_align_t) std::array<std::byte, kBytes> bytes_;
};

}  // namespace libpool::os
