// What the model tests share: task records outside any pool, and a load that swells and ebbs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "catch.h"
#include "random.h"
#include "sanitizer.h"
#include "task/task_record.h"

namespace libpool {

using support::kSanitized;
using support::Random;
using Phase = TaskRecord::Phase;

// What a BlockStock may keep as spares, and a few large blocks that are partly used.
inline constexpr std::int64_t kSpareBytes = 3 << 19;

// A Catch2 generator: the test runs once for each seed.
inline std::uint64_t eachSeed() { return GENERATE(range(1, kSanitized ? 3 : 7)); }

struct FreeRecord {
  void operator()(TaskRecord* record) const { record->free(); }
};
using Record = std::unique_ptr<TaskRecord, FreeRecord>;

// Records may outlive it.
class RecordMaker {
 public:
  Record make(unsigned traits = 0, std::int32_t priority = 0) {
    const libpool_task_t description{.run = [](void*) {}, .priority = priority};
    Record record(TaskRecord::create(dispenser_, description, {description, traits, 1}));
    REQUIRE(record != nullptr);
    return record;
  }

 private:
  const RecordStore::Owner store_{os::create<RecordStore>()};
  RecordStore::Dispenser dispenser_{*store_};
};

// Calls `add` and `drop` in a random mix, so that `container` fills to a random size and ebbs again, several times. It
// reaches `largest` once, and ends empty. `drop` is called only while there is something to drop.
template <typename Container, typename Add, typename Drop>
void swellAndEbb(Random& random, const Container& container, std::uint32_t largest, Add add, Drop drop) {
  const auto moveTo = [&](std::size_t target) {
    while (container.size() != target) {
      const bool grows = (container.size() < target) != random.oneIn(4);
      grows || container.empty() ? add() : drop();
    }
  };
  for (int wave = 0; wave < 6; ++wave) {
    moveTo(wave == 2 ? largest : random.below(std::min(largest, random.pick({10U, 300U, 1500U}))));
  }
  moveTo(0);
}

// A random entry of a map whose keys count up. It must not be empty.
template <typename Map>
auto anyEntry(Random& random, Map& map) {
  const auto first = map.begin()->first;
  return map.lower_bound(first + random.below(static_cast<std::uint32_t>(map.rbegin()->first - first + 1)));
}

}  // namespace libpool
