#include "machine/memory_model.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <new>
#include <string>
#include <vector>

#include "machine/arena.h"
#include "machine/cache_lines.h"
#include "machine/meter.h"
#include "machine/scheduler.h"

namespace sim {
namespace {

static_assert(std::endian::native == std::endian::little, "values travel in the low bytes of 64 bits");

using arena::kMaxThreads;
using arena::kWordBytes;
using Order = std::memory_order;

// A thread's epoch starts at 1 and grows at each release. A clock holds the last epoch known of every thread.
using Epoch = std::uint32_t;
using VectorClock = std::array<Epoch, kMaxThreads>;

struct Access {
  const void* code;
  Epoch epoch;
  std::uint8_t thread;
  std::uint8_t bytes;  // a bit for each byte of the word
  bool writes;
  bool atomic;
};

struct Store {
  std::uint64_t value = 0;
  std::uint64_t step = 0;
  bool seqCst = false;      // written or read by a seq_cst operation, so no later one reads past it
  VectorClock released{};   // what an acquiring reader learns
  VectorClock firstSeen{};  // the epoch in which each thread wrote or first read it, else 0
};

// The last stores to one atomic.
class History {
 public:
  static constexpr std::size_t kDepth = 4;
  explicit History(std::uint64_t value) { stores_[0].value = value; }
  std::size_t size() const { return std::min(count_, kDepth); }
  Store& at(std::size_t age) { return stores_[(count_ - 1 - age) % kDepth]; }
  Store& append() { return stores_[count_++ % kDepth] = Store(); }

 private:
  std::array<Store, kDepth> stores_;
  std::size_t count_ = 1;
};

struct Word {
  std::size_t number = 0;
  std::vector<Access> accesses;                       // those that no later access has superseded
  std::array<std::uint32_t, kWordBytes> histories{};  // by an atomic's first byte: index + 1, else 0
};

std::array<VectorClock, kMaxThreads> clocks;
std::vector<History> histories;
std::uint64_t propagatedStep = 0;
Random choices;
std::uint32_t staleOdds = 0;

// A sparse set, which a new run empties by zeroing wordsInUse.
std::uint32_t wordIndex[arena::kBytes / kWordBytes];
std::vector<Word> words;
std::size_t wordsInUse = 0;

Word* findWord(std::size_t number) {
  const std::uint32_t index = wordIndex[number];
  return index < wordsInUse && words[index].number == number ? &words[index] : nullptr;
}

Word& wordAt(std::size_t number) {
  if (Word* known = findWord(number)) return *known;
  if (wordsInUse == words.size()) words.emplace_back();
  wordIndex[number] = static_cast<std::uint32_t>(wordsInUse);
  Word& word = words[wordsInUse++];
  word.number = number;
  word.accesses.clear();
  word.histories = {};
  return word;
}

void merge(VectorClock& into, const VectorClock& from) {
  const int count = scheduler::threadsStarted();
  for (int thread = 0; thread < count; ++thread) into[thread] = std::max(into[thread], from[thread]);
}

// ---- Races ----

std::string describe(const Access& access) {
  Dl_info program{};
  dladdr(access.code, &program);
  char text[96];
  std::snprintf(
      text, sizeof text, "%s %s by thread %d at code %#" PRIxPTR, access.atomic ? "atomic" : "plain",
      access.writes ? "write" : "read", access.thread,
      reinterpret_cast<std::uintptr_t>(access.code) - reinterpret_cast<std::uintptr_t>(program.dli_fbase) - 1);
  return text;
}

Access accessNow(const void* code, bool writes, bool atomic) {
  const ThreadId self = currentThread();
  return {code, clocks[self][self], static_cast<std::uint8_t>(self), 0xFF, writes, atomic};
}

void checkAndRecord(Word& word, const Access& access) {
  const VectorClock& known = clocks[access.thread];
  std::erase_if(word.accesses, [&](const Access& earlier) {
    if ((earlier.bytes & access.bytes) == 0) return false;
    if (earlier.epoch > known[earlier.thread]) {
      const bool conflict = (earlier.writes || access.writes) && !(earlier.atomic && access.atomic);
      if (conflict) fail("data race: " + describe(access) + ", after " + describe(earlier));
      return false;
    }
    // Superseded if whatever would race with it also races with the new one.
    return (earlier.bytes & ~access.bytes) == 0 && (access.writes || !earlier.writes) &&
           (earlier.atomic || !access.atomic);
  });
  word.accesses.push_back(access);
}

void touch(const void* address, std::size_t size, const void* code, bool writes, bool atomic) {
  meter::countAccess(size);
  cache_lines::touch(address, size, writes);
  std::size_t offset = arena::offsetOf(address);
  if (offset >= arena::kBytes) return;
  Access access = accessNow(code, writes, atomic);
  for (const std::size_t end = offset + size; offset < end;) {
    if (!arena::isLive(offset)) fail("use of freed or unallocated memory: " + describe(access));
    const std::size_t first = offset % kWordBytes;
    const std::size_t count = std::min(kWordBytes - first, end - offset);
    Word& word = wordAt(offset / kWordBytes);
    access.bytes = static_cast<std::uint8_t>(((1U << count) - 1) << first);
    checkAndRecord(word, access);
    if (writes && !atomic) std::fill_n(word.histories.begin() + first, count, 0);
    offset += count;
  }
}

// ---- Atomics ----

bool acquires(Order order) { return order != std::memory_order_relaxed && order != std::memory_order_release; }
bool releases(Order order) {
  return order == std::memory_order_release || order == std::memory_order_acq_rel || order == std::memory_order_seq_cst;
}

std::uint64_t newestValue(Cell cell) {
  std::uint64_t value = 0;
  std::memcpy(&value, cell.address, cell.size);
  return value;
}

// A static atomic lies outside the arena. It gets no history: loads see its newest value and order nothing.
History& historyOf(Cell cell) {
  static History outside(0);
  const std::uint64_t value = newestValue(cell);
  const std::size_t offset = arena::offsetOf(cell.address);
  if (offset >= arena::kBytes) return outside = History(value);
  std::uint32_t& index = wordAt(offset / kWordBytes).histories[offset % kWordBytes];
  if (index == 0 || histories[index - 1].at(0).value != value) {
    histories.emplace_back(value);
    index = static_cast<std::uint32_t>(histories.size());
  }
  return histories[index - 1];
}

bool hidesOlderStores(const Store& store, Order order) {
  if (store.step <= propagatedStep || (store.seqCst && order == std::memory_order_seq_cst)) return true;
  const VectorClock& known = clocks[currentThread()];
  const int count = scheduler::threadsStarted();
  for (int thread = 0; thread < count; ++thread) {
    if (store.firstSeen[thread] != 0 && store.firstSeen[thread] <= known[thread]) return true;
  }
  return false;
}

void markSeen(Store& store, Order order) {
  const ThreadId self = currentThread();
  if (store.firstSeen[self] == 0) store.firstSeen[self] = clocks[self][self];
  if (order == std::memory_order_seq_cst) store.seqCst = true;
}

std::uint64_t readFrom(Store& store, Order order) {
  markSeen(store, order);
  if (acquires(order)) merge(clocks[currentThread()], store.released);
  return store.value;
}

void append(Cell cell, History& history, std::uint64_t value, Order order, const VectorClock& inherited) {
  const ThreadId self = currentThread();
  Store& store = history.append();
  store.value = value;
  store.step = steps();
  store.released = inherited;
  markSeen(store, order);
  if (releases(order)) {
    merge(store.released, clocks[self]);
    ++clocks[self][self];
  }
  std::memcpy(cell.address, &value, cell.size);
}

void update(Cell cell, std::uint64_t value, Order order, const void* code) {
  History& history = historyOf(cell);
  readFrom(history.at(0), order);
  touch(cell.address, cell.size, code, true, true);
  meter::noteUpdate(scheduler::lastSite(), newestValue(cell), value);
  append(cell, history, value, order, history.at(0).released);  // a read-modify-write continues a release sequence
  scheduler::trace("update", cell.address, value);
}

}  // namespace

std::uint64_t load(Cell cell, Order order, Site site) {
  scheduler::step(site);
  History& history = historyOf(cell);
  std::size_t age = 0;
  while (age + 1 < history.size() && !hidesOlderStores(history.at(age), order) && choices.oneIn(staleOdds)) ++age;
  const std::uint64_t value = readFrom(history.at(age), order);
  touch(cell.address, cell.size, __builtin_return_address(0), false, true);
  scheduler::trace(age == 0 ? "load" : "STALE load", cell.address, value);
  return value;
}

void store(Cell cell, std::uint64_t value, Order order, Site site) {
  scheduler::step(site);
  meter::noteUpdate(site, newestValue(cell), value);
  touch(cell.address, cell.size, __builtin_return_address(0), true, true);
  append(cell, historyOf(cell), value, order, {});
  scheduler::trace("store", cell.address, value);
}

bool compareExchange(Cell cell, std::uint64_t& expected, std::uint64_t desired, Comparison how, Site site) {
  scheduler::step(site);
  if (newestValue(cell) == expected && !(how.weak && choices.oneIn(16))) {
    update(cell, desired, how.success, __builtin_return_address(0));
    return true;
  }
  expected = readFrom(historyOf(cell).at(0), how.failure);
  touch(cell.address, cell.size, __builtin_return_address(0), false, true);
  scheduler::trace("failed compare", cell.address, expected);
  return false;
}

std::uint64_t beginUpdate(Cell cell, Site site) {
  scheduler::step(site);
  return newestValue(cell);
}

void finishUpdate(Cell cell, std::uint64_t value, Order order) {
  update(cell, value, order, __builtin_return_address(0));
}

void plainRead(const void* address, std::size_t size, const void* code) {
  touch(address, size, code != nullptr ? code : __builtin_return_address(0), false, false);
}

void plainWrite(const void* address, std::size_t size, const void* code) {
  touch(address, size, code != nullptr ? code : __builtin_return_address(0), true, false);
}

Plain::Plain() : value_(new (arena::reserve(sizeof(int), kWordBytes)) int()) {}

int Plain::read() const {
  plainRead(value_, sizeof(int), __builtin_return_address(0));
  return *value_;
}

void Plain::write(int value) {
  plainWrite(value_, sizeof(int), __builtin_return_address(0));
  *value_ = value;
}

namespace model {

void reset(std::uint64_t seed) {
  clocks = {};
  for (int thread = 0; thread < kMaxThreads; ++thread) clocks[thread][thread] = 1;
  histories.clear();
  wordsInUse = 0;
  propagatedStep = 0;
  choices = Random(seed);
  staleOdds = choices.pick({0U, 2U, 2U, 8U});
}

void order(ThreadId from, ThreadId to) {
  merge(clocks[to], clocks[from]);
  ++clocks[from][from];
}

void propagateStores() { propagatedStep = steps(); }

std::uint64_t loadNewest(Cell cell) {
  touch(cell.address, cell.size, __builtin_return_address(0), false, true);
  return readFrom(historyOf(cell).at(0), std::memory_order_relaxed);
}

void checkFree(const void* block, std::size_t bytes, const void* code) {
  const Access access = accessNow(code, true, false);
  const std::size_t start = arena::offsetOf(block);
  for (std::size_t offset = (start + kWordBytes - 1) / kWordBytes * kWordBytes; offset < start + bytes;
       offset += kWordBytes) {
    if (Word* word = findWord(offset / kWordBytes)) checkAndRecord(*word, access);
  }
}

}  // namespace model
}  // namespace sim
