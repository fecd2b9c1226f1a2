// RecordStore against a map of the address ranges that are in use.
#include "task/record_store.h"

#include <cstring>
#include <iterator>
#include <map>
#include <optional>
#include <vector>

#include "heap.h"
#include "model.h"

namespace libpool {
namespace {

using Place = RecordStore::Place;

class StoreAndModel {
 public:
  explicit StoreAndModel(std::uint64_t seed) : random_(seed) {}

  void play() {
    swellAndEbb(
        random_, held_, 8000, [this] { allocate(); }, [this] { freeOne(); });
    for (int i = 0; i < 2000; ++i) allocate();
    returns_.flush();
    dispenser_.reset();
    store_.reset();  // futures outlive their pool
    while (!held_.empty()) freeOne();
  }

 private:
  struct Held {
    Place place;
    std::vector<unsigned char> contents;
  };

  void allocate() {
    const std::size_t bytes = RecordStore::kLargest - random_.below(sizes_) * RecordStore::kUnit;
    const Place place = dispenser_->allocate(bytes);
    const auto begin = reinterpret_cast<std::uintptr_t>(place.memory);
    REQUIRE((begin != 0 && begin % alignof(TaskRecord) == 0));
    const auto next = ends_.lower_bound(begin);
    REQUIRE((next == ends_.end() || next->first >= begin + bytes));
    REQUIRE((next == ends_.begin() || std::prev(next)->second <= begin));
    ends_[begin] = begin + bytes;
    const Held& held = held_[++allocations_] = {place, std::vector(bytes, static_cast<unsigned char>(random_.next()))};
    std::memcpy(place.memory, held.contents.data(), bytes);
    if (shared_ == nullptr) shared_ = RecordStore::originOf(place.memory, place.offset).shared;
  }

  void freeOne() {
    const auto chosen = random_.oneIn(3) ? held_.begin() : anyEntry(random_, held_);
    const auto& [place, contents] = chosen->second;
    REQUIRE(std::memcmp(place.memory, contents.data(), contents.size()) == 0);
    REQUIRE(RecordStore::originOf(place.memory, place.offset).shared == shared_);
    store_ != nullptr&& random_.oneIn(2) ? returns_.add(place) : RecordStore::free(place);
    ends_.erase(reinterpret_cast<std::uintptr_t>(place.memory));
    held_.erase(chosen);
  }

  static constexpr std::uint32_t kAllSizes = (RecordStore::kLargest - RecordStore::kSmallest) / RecordStore::kUnit + 1;

  Random random_;
  const std::uint32_t sizes_ = random_.pick({1U, 3U, kAllSizes});
  RecordStore::Owner store_{os::create<RecordStore>()};
  std::optional<RecordStore::Dispenser> dispenser_{*store_};
  RecordStore::Returns returns_;
  std::map<std::uint64_t, Held> held_;             // in the order of allocation
  std::map<std::uintptr_t, std::uintptr_t> ends_;  // of the ranges in use, by their start
  std::uint64_t allocations_ = 0;
  const RecordStore::Shared* shared_ = nullptr;  // one for the whole store
};

TEST_CASE("Records never overlap and keep their contents, also after the store is closed", "[model]") {
  const std::uint64_t seed = eachSeed();
  CAPTURE(seed);
  StoreAndModel(seed).play();
}

TEST_CASE("The record store uses freed places again, and goes with its last record", "[memory]") {
  constexpr std::size_t kBytes = 64;
  std::vector<Place> places(kSanitized ? 5'000 : 100'000);
  std::vector<Place> survivors;
  survivors.reserve(places.size());
  Random random(1);
  const support::HeapMeter heap;
  RecordStore::Owner store(os::create<RecordStore>());
  std::optional<RecordStore::Dispenser> dispenser(*store);
  for (int burst = 0; burst < 8; ++burst) {
    for (Place& place : places) place = dispenser->allocate(kBytes);
    for (const Place& place : places) random.oneIn(100) ? survivors.push_back(place) : RecordStore::free(place);
  }
  dispenser.reset();
  store.reset();
  const std::int64_t whileClosed = heap.growth();
  for (const Place& place : survivors) RecordStore::free(place);
  const std::int64_t atTheEnd = heap.growth();
  CHECK_HEAP(heap.peakGrowth() < static_cast<std::int64_t>(2 * places.size() * kBytes));
  CHECK_HEAP(whileClosed > 0);
  CHECK_HEAP(atTheEnd == 0);
}

}  // namespace
}  // namespace libpool
