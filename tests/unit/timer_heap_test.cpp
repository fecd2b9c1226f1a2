// TimerHeap against a set that is ordered by time, and by submit order at equal times.
#include "timers/timer_heap.h"

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "heap.h"
#include "model.h"

namespace libpool {
namespace {

class HeapAndModel {
 public:
  explicit HeapAndModel(std::uint64_t seed) : random_(seed) {}

  // Large enough to reach the large blocks.
  void play() {
    swellAndEbb(
        random_, inOrder_, 5000, [this] { insert(), compare(); }, [this] { drop(), compare(); });
    CHECK_FALSE(heap_.canPop());
  }

 private:
  struct Timer {
    os::Nanos time;
    Record record;
  };

  // Coarse, so that many times are equal. Most are distant, and so are not sorted at first.
  void insert() {
    const os::Nanos unit = random_.pick({os::Nanos{1}, LIBPOOL_SECOND, 3600 * LIBPOOL_SECOND});
    const os::Nanos time = random_.oneIn(100) ? os::kForever : os::later(now_, random_.below(20) * unit);
    Timer& timer = timers_[++submits_] = {time, records_.make(TaskRecord::kTimed)};
    timer.record->timing().order = submits_;
    inOrder_.emplace(time, submits_);
    REQUIRE(heap_.reserve());
    heap_.insert(time, *timer.record, now_);
  }

  void drop() {
    if (random_.oneIn(50)) heap_.sortSome();
    if (random_.oneIn(20)) return forget(heap_.popAny());
    if (heap_.canPop() ? random_.oneIn(2) : random_.oneIn(200)) return popEarliest();
    TaskRecord& record = *anyEntry(random_, timers_)->second.record;
    heap_.remove(record);
    forget(record);
  }

  void popEarliest() {
    for (std::size_t sorts = 0; !heap_.canPop(); ++sorts) {
      REQUIRE(sorts < timers_.size());
      heap_.sortSome();
    }
    const auto [time, order] = *inOrder_.begin();
    TaskRecord& record = heap_.pop();
    REQUIRE(record.timing().order == order);
    if (time != os::kForever && random_.oneIn(2)) now_ = time;
    forget(record);
  }

  void forget(TaskRecord& record) {
    heap_.remove(record);  // must be harmless now
    const std::uint64_t order = record.timing().order;
    inOrder_.erase({timers_.at(order).time, order});
    timers_.erase(order);
  }

  // The owner sleeps until the earlier of two times that the heap gives, so neither may be late.
  void compare() const {
    const os::Nanos earliest = inOrder_.empty() ? os::kForever : inOrder_.begin()->first;
    REQUIRE(heap_.size() == inOrder_.size());
    REQUIRE((heap_.allSorted() || heap_.canPop() ? heap_.earliest() == earliest : heap_.earliest() <= earliest));
    REQUIRE((heap_.allSorted() || heap_.canPop() || heap_.sortingStart() < earliest));
  }

  Random random_;
  RecordMaker records_;
  std::map<std::uint64_t, Timer> timers_;  // by submit order
  std::set<std::pair<os::Nanos, std::uint64_t>> inOrder_;
  std::uint64_t submits_ = 0;
  os::Nanos now_ = 0;
  os::BlockStock blocks_;
  TimerHeap heap_{TimerHeap::Kind::kDelays, blocks_};
};

TEST_CASE("The timer heap gives timers by time, then by submit order, around removals", "[model]") {
  const std::uint64_t seed = eachSeed();
  CAPTURE(seed);
  HeapAndModel(seed).play();
}

TEST_CASE("The timer heap gives its memory back, but for the room that it has promised", "[memory]") {
  RecordMaker maker;
  std::vector<Record> records(kSanitized ? 10'000 : 200'000);
  for (Record& record : records) record = maker.make(TaskRecord::kTimed);
  const auto entryBytes = static_cast<std::int64_t>(records.size() * sizeof(TimerHeap::Entry));
  const support::HeapMeter meter;
  os::BlockStock blocks;
  TimerHeap heap(TimerHeap::Kind::kDelays, blocks);
  const auto empty = [&] {
    while (!heap.empty()) heap.popAny();
    blocks.clear();
  };
  for (const Record& record : records) {
    if (!heap.reserve()) FAIL("no memory");
    heap.insert(0, *record, 0);
  }
  heap.promise(static_cast<int>(records.size()));
  empty();
  CHECK_HEAP(meter.growth() >= entryBytes);
  heap.promise(-static_cast<int>(records.size()));
  for (const Record& record : records) heap.insert(0, *record, 0);  // with no reserve
  empty();
  CHECK_HEAP(meter.growth() < entryBytes / 10);
}

}  // namespace
}  // namespace libpool
