#include "harness/marks.h"

#include <string>

#include "harness/harness.h"
#include "harness/system.h"

namespace bench {
namespace {

constexpr int64_t kPollInterval = 100 * kMicrosecond;
constexpr int64_t kPatience = 60 * kSecond;

std::atomic<Tally*> all_tallies{nullptr};  // never freed: marks outlive their thread
int64_t marks_accounted_for = 0;           // main thread only

int64_t new_marks() {
  int64_t total = 0;
  for (const Tally* tally = all_tallies.load(); tally != nullptr; tally = tally->next) {
    total += tally->marks.load(std::memory_order_acquire);
  }
  return total - marks_accounted_for;
}

}  // namespace

Tally* new_tally() {
  auto* tally = new Tally;
  while (!all_tallies.compare_exchange_weak(tally->next, tally)) {
  }
  return tally;
}

void require_marks(int64_t count) {
  if (const int64_t found = new_marks(); found != count) {
    fail("tasks left " + std::to_string(found) + " marks instead of " + std::to_string(count));
  }
  marks_accounted_for += count;
}

void await_marks(int64_t count) {
  const int64_t deadline = now() + kPatience;
  while (new_marks() < count && now() < deadline) {
    sleep_for(kPollInterval);
  }
  require_marks(count);
}

}  // namespace bench
