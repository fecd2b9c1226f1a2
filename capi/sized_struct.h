// Structs that start with their size, so that programs built against another version of the header keep working.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace libpool::capi {

// No version will be this large: such a size was never set.
inline constexpr std::uint64_t kAbsurdSize = 1 << 16;

template <typename Struct>
bool hasValidSize(const Struct* given) {
  return given != nullptr && given->size >= sizeof(Struct) && given->size <= kAbsurdSize;
}

// Whether it asks for nothing that this version does not know.
template <typename Struct>
bool isReadable(const Struct* given) {
  if (!hasValidSize(given)) return false;
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  return std::all_of(bytes + sizeof(Struct), bytes + given->size, [](unsigned char byte) { return byte == 0; });
}

template <typename Struct>
Struct readStruct(const Struct& given) {
  Struct copy = given;
  copy.size = sizeof(Struct);
  return copy;
}

// Keeps the caller's size, and zeroes what this version does not know.
template <typename Struct>
void writeStruct(Struct& target, Struct value) {
  value.size = target.size;
  target = value;
  std::memset(&target + 1, 0, static_cast<std::size_t>(value.size) - sizeof(Struct));
}

}  // namespace libpool::capi
