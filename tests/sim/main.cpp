// Runs the scenarios over a range of seeds. Work is counted in steps, not seconds, so a command explores the same
// schedules on a fast machine and on a slow one.
//
//   LIBPOOL_SIM_EFFORT=10 sim [PART_OF_NAME]   ten times the usual work
//   LIBPOOL_SIM_SEED=500 sim [PART_OF_NAME]    start at that seed
//   sim NAME SEED [FAULT]                      replay one seed and print every step
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "libpool.h"
#include "scenario.h"

namespace {

using sim::Kind;
using sim::Scenario;

constexpr std::uint64_t kStepsPerWeight = 200'000;
constexpr int kRounds = 10;  // every scenario has a turn in each, so that a shallow fault shows early
constexpr int kUsageError = 2;

struct Progress {
  const Scenario* scenario;
  std::uint64_t nextSeed;
  std::uint64_t runs = 0;
  std::uint64_t steps = 0;
};

const char* program = nullptr;
std::string replayLine;

void onCrash(int number) {
  std::fflush(stdout);
  [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, replayLine.data(), replayLine.size());
  std::raise(number);
}

void reportCrashes() {
  static char handlerStack[1 << 16];
  const stack_t stack = {.ss_sp = handlerStack, .ss_flags = 0, .ss_size = sizeof handlerStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int number : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTERM}) sigaction(number, &action, nullptr);
}

std::uint64_t parseCount(const char* text, const char* what) {
  char* end = nullptr;
  const std::uint64_t count = std::strtoull(text, &end, 10);
  if (*text < '1' || *text > '9' || *end != '\0') {
    std::fprintf(stderr, "%s must be a positive whole number, not '%s'\n", what, text);
    std::exit(kUsageError);
  }
  return count;
}

std::uint64_t countFromEnvironment(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 1 : parseCount(text, name);
}

// Faults are numbered so that one number replays one: 0 is none, and each request has four.
constexpr std::uint64_t kFaultsPerRequest = 4;

sim::Fault faultNumbered(std::uint64_t number) {
  return {.resource = number % 2 == 0 ? sim::Resource::kMemory : sim::Resource::kThread,
          .nth = number / kFaultsPerRequest,
          .lasting = number % kFaultsPerRequest >= 2};
}

// Exits if the run fails.
sim::Outcome runOnce(const Scenario& scenario, std::uint64_t seed, std::uint64_t faultNumber, bool trace) {
  replayLine = "FAILED. Replay with: " + std::string(program) + " " + scenario.name + " " + std::to_string(seed) +
               (faultNumber == 0 ? "" : " " + std::to_string(faultNumber)) + "\n";
  const sim::Fault fault = faultNumbered(faultNumber);
  const sim::Clock clock = scenario.kind == Kind::kTimed ? sim::Clock::kExact : sim::Clock::kRacing;
  sim::Outcome outcome = sim::run({seed, clock, fault, trace}, scenario.body);
  if (outcome.failure.empty()) return outcome;
  std::printf("%s\n", outcome.failure.c_str());
  if (fault.nth != 0) {
    std::printf("  with %s %" PRIu64 "%s refused\n",
                fault.resource == sim::Resource::kMemory ? "allocation" : "thread start", fault.nth,
                fault.lasting ? " and all later ones" : "");
  }
  std::printf("%s", replayLine.c_str());
  std::exit(EXIT_FAILURE);
}

void runNextSeed(Progress& progress) {
  const std::uint64_t seed = progress.nextSeed++;
  const auto reaches = [&](std::uint64_t faultNumber) {
    const sim::Outcome outcome = runOnce(*progress.scenario, seed, faultNumber, false);
    ++progress.runs;
    progress.steps += outcome.steps + 1;
    return outcome.faultReached;
  };
  if (progress.scenario->kind != Kind::kSweep) return void(reaches(0));
  for (std::uint64_t first = kFaultsPerRequest; first < 2 * kFaultsPerRequest; ++first) {
    for (std::uint64_t number = first; reaches(number);) number += kFaultsPerRequest;
  }
}

// The library sets up its process-wide state at first use. With that done, a seed runs alike first or last.
void useLibraryOnce() {
  const sim::Outcome outcome = sim::run({}, [] {
    libpool_t* pool = nullptr;
    CHECK_EQ(libpool_create_fixed(1, &pool), LIBPOOL_OK);
    libpool_destroy(pool);
  });
  if (outcome.failure.empty()) return;
  std::printf("%s\nFAILED to create and destroy a pool\n", outcome.failure.c_str());
  std::exit(EXIT_FAILURE);
}

void explore(std::vector<Progress>& selected, std::uint64_t effort) {
  for (std::uint64_t round = 1; round <= kRounds * effort; ++round) {
    for (Progress& progress : selected) {
      const std::uint64_t quota = round * progress.scenario->weight * kStepsPerWeight / kRounds;
      while (progress.steps < quota) runNextSeed(progress);
    }
  }
  std::uint64_t runs = 0;
  for (const Progress& progress : selected) {
    std::printf("%-56s %9" PRIu64 " runs\n", progress.scenario->name, progress.runs);
    runs += progress.runs;
  }
  std::printf("%zu scenarios passed in %" PRIu64 " runs\n", selected.size(), runs);
}

}  // namespace

int main(int argc, char** argv) {
  program = argv[0];
  const bool replay = argc >= 3;
  const std::string_view wanted = argc > 1 ? argv[1] : "";
  const std::uint64_t seed = replay ? parseCount(argv[2], "SEED") : countFromEnvironment("LIBPOOL_SIM_SEED");
  std::vector<Progress> selected;
  for (const Scenario& scenario : sim::scenarios()) {
    const std::string_view name = scenario.name;
    if (replay ? name == wanted : name.find(wanted) != std::string_view::npos) selected.push_back({&scenario, seed});
  }
  if (argc > 4 || selected.empty()) {
    std::fprintf(stderr, "usage: %s [PART_OF_NAME | NAME SEED [FAULT]]\nThe scenarios are:\n", program);
    for (const Scenario& scenario : sim::scenarios()) std::fprintf(stderr, "  %s\n", scenario.name);
    return kUsageError;
  }
  reportCrashes();
  useLibraryOnce();
  if (replay) {
    runOnce(*selected.front().scenario, seed, argc == 4 ? parseCount(argv[3], "FAULT") : 0, true);
  } else {
    explore(selected, countFromEnvironment("LIBPOOL_SIM_EFFORT"));
  }
  return EXIT_SUCCESS;
}
