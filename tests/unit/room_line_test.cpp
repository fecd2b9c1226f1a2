// RoomLine against one map from arrival to member.
#include "queue/room_line.h"

#include <map>

#include "admission/submission.h"
#include "model.h"

namespace libpool {
namespace {

// A blocked submitter, or else a deferred task.
struct Member {
  std::unique_ptr<BlockedSubmitter> blocked;
  std::uint32_t lastTicket = 0;  // of its event
  bool owedWake = false;         // it was in the line when all were asked to plan again

  DeferredTask* deferred = nullptr;
  Record record;         // null for a plain task
  bool claimed = false;  // by a canceller, who has yet to take it out
};

class LineAndModel {
 public:
  explicit LineAndModel(std::uint64_t seed) : random_(seed) {}

  void play() {
    swellAndEbb(
        random_, model_, 200, [this] { add(), compare(); }, [this] { drop(), compare(); });
  }

 private:
  using Members = std::map<std::uint64_t, Member>;

  void add() {
    Member& member = model_[++arrivals_];
    if (random_.oneIn(2)) {
      member.blocked = std::make_unique<BlockedSubmitter>(submission_);
      member.lastTicket = member.blocked->changed.ticket();
      return line_.add(*member.blocked);
    }
    if (random_.oneIn(2)) member.record = records_.make();
    member.deferred = os::create<DeferredTask>(Task{{.argument = &member}, member.record.get()});
    line_.add(*member.deferred);
  }

  void drop() {
    switch (random_.below(12)) {
      case 0:
        return evict();
      case 1:
        return claimOne();
      case 2:
        return askAllToPlanAgain();
      case 3:
        return letTheWokenPlan();
      default:
        return takeOut(random_.oneIn(2) ? model_.begin() : anyEntry(random_, model_));
    }
  }

  void takeOut(Members::iterator chosen) {
    const Member& member = chosen->second;
    if (member.blocked != nullptr) {
      line_.remove(*member.blocked);
      line_.remove(*member.blocked);  // must be harmless
    } else {
      if (member.record != nullptr) REQUIRE(member.record->deferral() == member.deferred);
      REQUIRE(line_.take(*member.deferred).callable.argument == &member);
      if (member.record != nullptr) REQUIRE(member.record->deferral() == nullptr);
    }
    model_.erase(chosen);
  }

  void claimOne() {
    Member& member = anyEntry(random_, model_)->second;
    if (member.record != nullptr && member.record->move(Phase::kQueued, Phase::kClaimed)) member.claimed = true;
  }

  // Claimed tasks ahead of the evicted one leave the line too.
  void evict() {
    Task task;
    const bool evicted = line_.evict(task);
    for (auto next = firstOfKind(false); next != model_.end(); next = firstOfKind(false)) {
      const bool isExpected = !next->second.claimed;
      if (isExpected) REQUIRE((evicted && task.callable.argument == &next->second));
      model_.erase(next);
      if (isExpected) return;
    }
    REQUIRE_FALSE(evicted);
  }

  void askAllToPlanAgain() {
    line_.askAllToPlanAgain();
    for (auto& [arrival, member] : model_) member.owedWake = member.blocked != nullptr;
  }

  // The wake passes down the line, so it must reach all, whoever has left meanwhile.
  void letTheWokenPlan() {
    bool anyMissed = false;
    for (auto& [arrival, member] : model_) {
      if (member.blocked == nullptr) continue;
      const std::uint32_t ticket = member.blocked->changed.ticket();
      const bool woken = std::exchange(member.lastTicket, ticket) != ticket;
      anyMissed |= std::exchange(member.owedWake, false) && !woken;
      if (woken) RoomLine::passOn(*member.blocked);
    }
    REQUIRE_FALSE(anyMissed);
  }

  Members::iterator firstOfKind(bool blocked) {
    return std::find_if(model_.begin(), model_.end(),
                        [=](const auto& entry) { return (entry.second.blocked != nullptr) == blocked; });
  }

  void compare() {
    const auto blocked = firstOfKind(true);
    const auto deferred = firstOfKind(false);
    REQUIRE(line_.size() == model_.size());
    REQUIRE(line_.firstBlocked() == (blocked == model_.end() ? nullptr : blocked->second.blocked.get()));
    REQUIRE(line_.firstDeferred() == (deferred == model_.end() ? nullptr : deferred->second.deferred));
    REQUIRE(line_.deferredIsFirst() == (!model_.empty() && deferred == model_.begin()));
    const auto count =
        std::count_if(model_.begin(), model_.end(), [](const auto& entry) { return entry.second.deferred; });
    REQUIRE(line_.deferredCount() == static_cast<std::uint64_t>(count));
  }

  Random random_;
  RecordMaker records_;
  const libpool_task_t description_{};
  Submission submission_{description_, nullptr, false};
  RoomLine line_;
  Members model_;
  std::uint64_t arrivals_ = 0;
};

TEST_CASE("The line for room keeps blocked submitters and deferred tasks in one order", "[model]") {
  const std::uint64_t seed = eachSeed();
  CAPTURE(seed);
  LineAndModel(seed).play();
}

}  // namespace
}  // namespace libpool
