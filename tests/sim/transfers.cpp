// Prints, as a Markdown table, how many cache lines a task moves between cores, on more cores than a real machine may
// have. Fails if more workers on a stealing pool raise that beyond a small allowance, for work that tasks
// make.
//
// It is a model and not a measurement: machine/cache_lines.h says what counts as a transfer.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "libpool.h"
#include "machine/cache_lines.h"
#include "machine/scheduler.h"
#include "scenario.h"

namespace sim {
namespace {

constexpr std::array<std::uint32_t, 3> kWorkerCounts = {2, 16, 64};
constexpr std::uintptr_t kTasksPerWorker = 2048;
constexpr std::uintptr_t kWarmUpTasksPerWorker = 16;
constexpr Nanos kTaskTime = kMicrosecond;

// A task's argument is a count, so that the workloads share no memory of their own.
void* asArg(std::uintptr_t count) { return reinterpret_cast<void*>(count); }
std::uintptr_t countIn(void* arg) { return reinterpret_cast<std::uintptr_t>(arg); }

std::uintptr_t tasksRun = 0;

void compute(void* /*unused*/ = nullptr) {
  ++tasksRun;
  scheduler::spin(kTaskTime);
}

void execute(libpool_t* pool, libpool_run_fn run, std::uintptr_t count) {
  if (count != 0) CHECK_EQ(libpool_execute(pool, run, asArg(count)), LIBPOOL_OK);
}

void growTree(void* size) {
  compute();
  const std::uintptr_t beneath = countIn(size) - 1;
  execute(libpool_current(), growTree, beneath / 2);
  execute(libpool_current(), growTree, beneath - beneath / 2);
}

void growChain(void* length) {
  compute();
  execute(libpool_current(), growChain, countIn(length) - 1);
}

int forkAndJoin(void* leaves) {
  const std::uintptr_t count = countIn(leaves);
  if (count == 1) return compute(), 0;
  return libpool_join(libpool_current(), forkAndJoin, asArg(count / 2), forkAndJoin, asArg(count - count / 2));
}

struct Workload {
  const char* name;
  bool madeByTasks;
  void (*start)(libpool_t* pool, std::uint32_t workers, std::uintptr_t tasksEach);
};

constexpr Workload kWorkloads[] = {
    {"Task tree", true,
     [](libpool_t* pool, std::uint32_t workers, std::uintptr_t each) { execute(pool, growTree, workers * each); }},
    {"A chain for each worker", true,
     [](libpool_t* pool, std::uint32_t workers, std::uintptr_t each) {
       for (std::uint32_t chain = 0; chain < workers; ++chain) execute(pool, growChain, each);
     }},
    {"Fork-join", true,
     [](libpool_t* pool, std::uint32_t workers, std::uintptr_t each) {
       const auto root = [](void* leaves) { CHECK_EQ(forkAndJoin(leaves), LIBPOOL_OK); };
       execute(pool, root, workers * each);
     }},
    {"Flood from one outside thread", false,
     [](libpool_t* pool, std::uint32_t workers, std::uintptr_t each) {
       for (std::uintptr_t task = 0; task < workers * each; ++task) execute(pool, compute, 1);
     }},
};

struct Figures {
  double perTask = 0;
  double onHottestLine = 0;  // also per task
  double busyShare = 0;      // of the workers' time, spent in the tasks' own work
};
using Row = std::array<Figures, kWorkerCounts.size()>;

Figures runOnNewPool(const Workload& workload, std::uint32_t queue, std::uint32_t workers) {
  libpool_options_t options = LIBPOOL_OPTIONS_INIT;
  options.core_threads = workers;
  options.queue = queue;
  libpool_t* pool = nullptr;
  CHECK_EQ(libpool_create(&options, &pool), LIBPOOL_OK);
  CHECK_EQ(libpool_prestart(pool), LIBPOOL_OK);
  const auto play = [&](std::uintptr_t tasksEach) {
    tasksRun = 0;
    const Nanos start = now();
    workload.start(pool, workers, tasksEach);
    CHECK_EQ(libpool_wait_idle(pool, LIBPOOL_FOREVER), LIBPOOL_OK);
    CHECK_EQ(tasksRun, workers * tasksEach);
    const Transfers transfers = takeTransfers();
    const auto tasks = static_cast<double>(tasksRun);
    return Figures{static_cast<double>(transfers.total) / tasks, static_cast<double>(transfers.onHottestLine) / tasks,
                   static_cast<double>(tasksEach * kTaskTime) / static_cast<double>(now() - start)};
  };
  play(kWarmUpTasksPerWorker);
  const Figures figures = play(kTasksPerWorker);
  libpool_destroy(pool);
  return figures;
}

// Exits if a run fails.
Row measure(const Workload& workload, std::uint32_t queue) {
  Row row;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Outcome outcome =
        run({.seed = 1, .clock = Clock::kLockstep}, [&] { row[i] = runOnNewPool(workload, queue, kWorkerCounts[i]); });
    if (outcome.failure.empty()) continue;
    std::fprintf(stderr, "%s, with %u workers: %s\n", workload.name, kWorkerCounts[i], outcome.failure.c_str());
    std::exit(EXIT_FAILURE);
  }
  return row;
}

void printHeading() {
  std::printf("Cache-line transfers per task: in all / on the hottest line (the workers' time spent in tasks).\n\n");
  std::printf("| Work | Queue |");
  for (const std::uint32_t workers : kWorkerCounts) std::printf(" %u workers |", workers);
  std::printf("\n| --- | --- |");
  for (std::size_t i = 0; i < kWorkerCounts.size(); ++i) std::printf(" --- |");
  std::printf("\n");
}

void print(const Workload& workload, const char* queue, const Row& row) {
  std::printf("| %s | %s |", workload.name, queue);
  for (const Figures& figures : row) {
    std::printf(" %.2f / %.3f (%.0f%%) |", figures.perTask, figures.onHottestLine, 100 * figures.busyShare);
  }
  std::printf("\n");
}

// Two workers share out their work in a handful of steals, and many need more each, mostly as the work runs out. The
// allowances are for that. One line that every task touched would add 1 to the hottest.
//
// A pool that left the work to one worker would move no line at all, so the workers must also be busy.
bool scales(const Row& row) {
  constexpr double kAllowanceInAll = 1.5;
  constexpr double kAllowanceOnHottestLine = 0.05;
  constexpr double kLeastBusyShare = 0.5;
  return std::all_of(row.begin(), row.end(), [&](const Figures& figures) {
    return figures.perTask <= row.front().perTask + kAllowanceInAll &&
           figures.onHottestLine <= row.front().onHottestLine + kAllowanceOnHottestLine &&
           figures.busyShare >= kLeastBusyShare;
  });
}

}  // namespace
}  // namespace sim

int main() {
  int status = EXIT_SUCCESS;
  sim::printHeading();
  for (const sim::Workload& workload : sim::kWorkloads) {
    sim::print(workload, "FIFO", sim::measure(workload, LIBPOOL_QUEUE_FIFO));
    const sim::Row stealing = sim::measure(workload, LIBPOOL_QUEUE_STEALING);
    sim::print(workload, "stealing", stealing);
    if (!workload.madeByTasks || sim::scales(stealing)) continue;
    std::fprintf(stderr, "FAILED: %s does not scale on a stealing pool\n", workload.name);
    status = EXIT_FAILURE;
  }
  return status;
}
