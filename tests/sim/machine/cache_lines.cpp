#include "machine/cache_lines.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <unordered_map>
#include <utility>

#include "machine/arena.h"

namespace sim {
namespace {

using Cores = std::bitset<arena::kMaxThreads>;

struct Line {
  Cores holders;
  std::uint64_t transfers = 0;
};

bool counts = false;
std::unordered_map<std::uintptr_t, Line> lines;  // by address / kCacheLineBytes
std::array<Nanos, arena::kMaxThreads> timeSpent;

// Returns whether the access is a transfer.
bool access(Line& line, ThreadId thread, bool writes) {
  const bool heldElsewhere = Cores(line.holders).reset(thread).any();
  const bool transfer = heldElsewhere && (writes || !line.holders[thread]);
  if (writes) line.holders.reset();
  line.holders.set(thread);
  line.transfers += transfer;
  return transfer;
}

}  // namespace

Transfers takeTransfers() {
  Transfers taken;
  for (auto& [number, line] : lines) {
    taken.total += line.transfers;
    taken.onHottestLine = std::max(taken.onHottestLine, std::exchange(line.transfers, 0));
  }
  return taken;
}

namespace cache_lines {

void reset(bool counting) {
  counts = counting;
  lines = {};
  timeSpent = {};
}

void touch(const void* address, std::size_t size, bool writes) {
  if (!counts || size == 0) return;
  const ThreadId self = currentThread();
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  for (std::uintptr_t number = start / kCacheLineBytes; number <= (start + size - 1) / kCacheLineBytes; ++number) {
    timeSpent[self] += access(lines[number], self, writes) ? kTransferTime : kAccessTime;
  }
}

Nanos takeTimeSpent() {
  Nanos& spent = timeSpent[currentThread()];
  return spent < kTransferTime ? 0 : std::exchange(spent, 0);
}

}  // namespace cache_lines
}  // namespace sim
