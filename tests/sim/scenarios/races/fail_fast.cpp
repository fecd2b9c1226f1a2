// The failure of a member of a fail-fast group, against submits, other failures, waiters and the group's release.
#include <optional>
#include <stdexcept>

#include "scenarios/races/common.h"

namespace sim {
namespace {

int failAtOnce() { return 7; }

std::uint32_t failFast() { return LIBPOOL_GROUP_FAIL_FAST | (coinFlip() ? LIBPOOL_GROUP_COLLECT : 0); }

// Only the group's cancel can end the other members.
WEIGHTED_SCENARIO(failureAgainstSubmitsToItsGroup, Kind::kRace, 5) {
  Pool failing(anyPool());
  Pool pool(coinFlip() ? anyPool() : blockingPool());
  const Group group(failFast());
  failing.allowDrops(), pool.allowDrops();
  const auto addMembers = [&] {
    for (int i = 0; i < 2; ++i) {
      const Nanos delay = random().oneIn(4) ? kHour : 0;
      pool.offer({.body = sleepUntilInterrupted, .future = coinFlip(), .group = group.handle(), .delay = delay});
    }
  };
  const auto addFailure = [&] { failing.offer({.body = failAtOnce, .group = group.handle()}); };
  inParallel({addMembers, addMembers, addFailure, [&] { coinFlip() ? addFailure() : void(); }});
  CHECK_EQ(libpool_group_wait(group.handle(), LIBPOOL_FOREVER), LIBPOOL_FAILED);
  CHECK_EQ(*pool.offer({.group = group.handle()}).submitted, LIBPOOL_CANCELLED);
  pool.settledStats();
}

WEIGHTED_SCENARIO(groupIsCancelledByTheTimeItsFailureIsReported, Kind::kRace, 2) {
  Pool pool(anyPool());
  const Group group(failFast());
  const auto failAndLook = [&] {
    Job& job = pool.submit({.body = failAtOnce, .future = true, .group = group.handle()});
    CHECK_EQ(coinFlip() ? job.get() : libpool_group_wait(group.handle(), LIBPOOL_FOREVER), LIBPOOL_FAILED);
    CHECK_EQ(*pool.offer({.group = group.handle()}).submitted, LIBPOOL_CANCELLED);
    return 0;
  };
  coinFlip() ? failAndLook() : pool.submit({.body = failAndLook, .future = true}).get();
}

SCENARIO(failuresThatTheCancelCausesDoNotReplaceTheFirst, Kind::kRace) {
  Pool pool(fixedPool(2));
  const Group group(failFast());
  const auto throwOnInterrupt = []() -> int { sleepUntilInterrupted(), throw std::runtime_error("thrown by a task"); };
  Job& second = pool.submit({.body = throwOnInterrupt, .group = group.handle()});
  await([&] { return second.runs() == 1; });
  pool.submit({.body = failAtOnce, .group = group.handle()});
  CHECK_EQ(libpool_group_wait(group.handle(), LIBPOOL_FOREVER), LIBPOOL_FAILED);
}

WEIGHTED_SCENARIO(failureAgainstTheReleaseOfItsGroupAndTheEndOfAPool, Kind::kRace, 4) {
  Pool failing(anyPool());
  Pool pool(anyPool());
  std::optional<Group> group(std::in_place, failFast());
  pool.allowDrops();
  pool.submit({.body = sleepUntilInterrupted, .group = group->handle()});
  pool.submit({.body = sleepUntilInterrupted, .future = coinFlip(), .group = group->handle()});
  failing.submit({.body = failAtOnce, .future = coinFlip(), .group = group->handle()});
  inParallel({[&] { group.reset(); }, [&] { pool.destroy(); }, [&] { failing.destroy(); }});
}

}  // namespace
}  // namespace sim
