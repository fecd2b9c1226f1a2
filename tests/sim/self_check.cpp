// Tests the simulator: it must find each planted fault, pass the corrected program, and repeat a seed exactly.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

#include "machine/cache_lines.h"
#include "machine/machine.h"
#include "os/system.h"

namespace {

namespace os = libpool::os;
constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr std::uint64_t kSeeds = 500;

void together(const std::function<void()>& first, const std::function<void()>& second) {
  const sim::ThreadId other = sim::spawn(first);
  second();
  sim::join(other);
}

void lostUpdate(bool faulty) {
  os::Atomic<int> count{0};
  const auto add = [&] { faulty ? count.store(count.load() + 1) : void(count.fetch_add(1)); };
  together(add, add);
  if (count.load() != 2) sim::fail("lost update");
}

void lostWake(bool faulty) {
  os::FutexWord word{0};
  const auto wait = [&] {
    while (word.load() == 0) os::futexWait(word, 0, os::kForever);
  };
  together(wait, [&] {
    if (faulty) os::futexWake(&word, 1);
    word.store(1);
    if (!faulty) os::futexWake(&word, 1);
  });
}

void trustedWake(bool faulty) {
  os::FutexWord word{0};
  const auto wait = [&] {
    do {
      os::futexWait(word, 0, os::kForever);
    } while (!faulty && word.load() == 0);
    if (word.load() == 0) sim::fail("spurious wake");
  };
  together(wait, [&] {
    for (int i = 0; i < 20; ++i) sim::yield();
    word.store(1);
    os::futexWake(&word, 1);
  });
}

void unorderedMessage(bool faulty) {
  sim::Plain message;
  os::Atomic<bool> sent{false};
  together([&] { message.write(1), sent.store(true, faulty ? kRelaxed : std::memory_order_release); },
           [&] { sent.load(std::memory_order_acquire) && message.read(); });
}

void storeBuffering(bool faulty) {
  os::Atomic<bool> left{false};
  os::Atomic<bool> right{false};
  int missed = 0;
  const auto announceThenLook = [&](os::Atomic<bool>& own, os::Atomic<bool>& other) {
    own.store(true, faulty ? std::memory_order_release : std::memory_order_seq_cst);
    if (!other.load()) ++missed;
  };
  together([&] { announceThenLook(left, right); }, [&] { announceThenLook(right, left); });
  if (missed == 2) sim::fail("both missed");
}

void useAfterFree(bool faulty) {
  void* block = os::allocate(4);
  if (!faulty) sim::plainRead(block, 4, nullptr);
  os::deallocate(block);
  if (faulty) sim::plainRead(block, 4, nullptr);
}

void leak(bool faulty) {
  void* block = os::allocate(4);
  if (!faulty) os::deallocate(block);
}

void forgottenThread(bool faulty) {
  const sim::ThreadId thread = sim::spawn([] {});
  if (!faulty) sim::join(thread);
}

// Two threads take turns at words that lie `distance` bytes apart.
sim::Transfers transfersOfTurns(std::size_t distance, bool write) {
  constexpr int kTurns = 10;
  sim::Transfers transfers;
  sim::run({.clock = sim::Clock::kLockstep}, [&] {
    alignas(sim::kCacheLineBytes) char bytes[2 * sim::kCacheLineBytes] = {};
    const auto takeTurns = [&](std::size_t offset) {
      for (int turn = 0; turn < kTurns; ++turn) {
        (write ? sim::plainWrite : sim::plainRead)(&bytes[offset], 1, nullptr);
        sim::sleep(sim::kMicrosecond);
      }
    };
    together([&] { sim::sleep(sim::kMicrosecond / 2), takeTurns(0); }, [&] { takeTurns(distance); });
    transfers = sim::takeTransfers();
  });
  return transfers;
}

bool countsTransfers() {
  const sim::Transfers falseSharing = transfersOfTurns(8, true);
  return falseSharing.total == 19 && falseSharing.onHottestLine == 19 && transfersOfTurns(8, false).total == 1 &&
         transfersOfTurns(sim::kCacheLineBytes, true).total == 0;
}

struct Program {
  void (*body)(bool faulty);
  const char* report;
};

// The first seed that fails, else 0.
std::uint64_t findFailure(const Program& program, bool faulty) {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    if (!sim::run({.seed = seed}, [&] { program.body(faulty); }).failure.empty()) return seed;
  }
  return 0;
}

const char* check(const Program& program) {
  if (findFailure(program, false) != 0) return "the correct program failed";
  const std::uint64_t seed = findFailure(program, true);
  if (seed == 0) return "the fault was not found";
  const sim::Outcome replayed = sim::run({.seed = seed}, [&] { program.body(true); });
  return replayed.failure.find(program.report) == std::string::npos ? "the replay did not report it" : nullptr;
}

}  // namespace

int main() {
  const Program programs[] = {{lostUpdate, "lost update"},
                              {lostWake, "deadlock"},
                              {trustedWake, "spurious wake"},
                              {unorderedMessage, "data race"},
                              {storeBuffering, "both missed"},
                              {useAfterFree, "use of freed"},
                              {leak, "leak"},
                              {forgottenThread, "neither joined nor detached"}};
  int status = EXIT_SUCCESS;
  for (const Program& program : programs) {
    const char* problem = check(program);
    std::printf("%s: %s\n", program.report, problem == nullptr ? "found" : problem);
    if (problem != nullptr) status = EXIT_FAILURE;
  }
  const bool counts = countsTransfers();
  std::printf("cache-line transfers: %s\n", counts ? "counted" : "miscounted");
  return counts ? status : EXIT_FAILURE;
}
