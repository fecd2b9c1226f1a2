// How simulated code reads and writes memory. Each atomic access is a scheduling point.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace sim {

// As a default argument, the caller's place in the source.
struct Site {
  explicit Site(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
  const char* file;
  int line;
};

// The storage of one atomic. It always holds the newest value.
struct Cell {
  void* address;
  std::size_t size;
};

struct Comparison {
  std::memory_order success;
  std::memory_order failure;
  bool weak;
};

std::uint64_t load(Cell cell, std::memory_order order, Site site);
void store(Cell cell, std::uint64_t value, std::memory_order order, Site site);
bool compareExchange(Cell cell, std::uint64_t& expected, std::uint64_t desired, Comparison how, Site site);

// The halves of a read-modify-write. No other thread runs between them.
std::uint64_t beginUpdate(Cell cell, Site site);
void finishUpdate(Cell cell, std::uint64_t value, std::memory_order order);

// `code` is the instruction that a report names; null stands for the caller.
void plainRead(const void* address, std::size_t size, const void* code);
void plainWrite(const void* address, std::size_t size, const void* code);

}  // namespace sim
