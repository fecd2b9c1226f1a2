// replay FILE: gives libpool the commands that Recorder.java gave ThreadPoolExecutor, and fails at the first
// answer or settled state that differs.
#include <libpool.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "handles.h"
#include "waiting.h"

namespace {

using namespace support;

struct Task {
  int id = 0;
  std::thread::id submitter = std::this_thread::get_id();
  std::atomic<char> phase = 'q';  // a letter of Recorder.Phase, as far as the task itself can tell
  Gate gate;
  Future future;

  static void run(void* arg) {
    Task& task = *static_cast<Task*>(arg);
    if (std::this_thread::get_id() == task.submitter) {
      task.phase = 'm';
      return;
    }
    task.phase = 'r';
    task.gate.wait();
    task.phase = libpool_interrupted() != 0 ? 'i' : 'd';
  }

  [[nodiscard]] char letter() const {
    if (future == nullptr) return '-';
    switch (libpool_future_get(future, 0, nullptr)) {
      case LIBPOOL_OK:
        return phase == 'i' ? '?' : phase.load();  // a task that was told of its interrupt does not succeed
      case LIBPOOL_TIMEOUT:
        return phase == 'q' ? 'q' : 'r';
      case LIBPOOL_CANCELLED:
        return phase == 'i' ? 'i' : 'c';
      case LIBPOOL_DISCARDED:
        return 'x';
      default:
        return '?';
    }
  }
};

class Player {
 public:
  std::string perform(const std::string& command) {
    std::istringstream words(command);
    const auto verb = next<std::string>(words);
    if (verb == "submit") return submit(next<int32_t>(words));
    if (verb == "cancel") return std::to_string(libpool_future_cancel(tasks_.at(next<size_t>(words)).future, 1));
    if (verb == "shutdown_now") return shutdownNow();
    if (verb == "create") {
      create(words);
    } else if (verb == "release") {
      tasks_.at(next<size_t>(words)).gate.open();
    } else if (verb == "resize") {
      libpool_options_t options = optionsOf(pool_);
      words >> options.core_threads >> options.max_threads;
      must(libpool_reconfigure(pool_, &options));
    } else if (verb == "prestart") {
      must(libpool_prestart(pool_));
    } else if (verb == "shutdown") {
      libpool_shutdown(pool_);
    } else {
      die("unknown command");
    }
    return "ok";
  }

  [[nodiscard]] std::string state() const {
    const libpool_stats_t stats = statsOf(pool_);
    std::ostringstream text;
    const char* unlessRunning = stats.state == LIBPOOL_STATE_TERMINATED ? "terminated" : "stopping";
    text << (stats.state == LIBPOOL_STATE_RUNNING ? "running" : unlessRunning) << " threads=" << stats.threads
         << " largest=" << stats.largest_threads << " queued=" << stats.queued << " tasks=";
    for (const Task& task : tasks_) text << task.letter();
    return text.str();
  }

 private:
  template <typename T>
  static T next(std::istream& words) {
    T value{};
    if (!(words >> value)) die("a command lacks an argument");
    return value;
  }

  void create(std::istream& words) {
    const std::map<std::string, uint32_t> codes = {
        {"BOUNDED", LIBPOOL_QUEUE_FIFO},        {"UNBOUNDED", LIBPOOL_QUEUE_FIFO},
        {"PRIORITY", LIBPOOL_QUEUE_PRIORITY},   {"HANDOFF", LIBPOOL_QUEUE_HANDOFF},
        {"REJECT", LIBPOOL_WHEN_FULL_REJECT},   {"CALLER_RUNS", LIBPOOL_WHEN_FULL_CALLER_RUNS},
        {"DISCARD", LIBPOOL_WHEN_FULL_DISCARD}, {"DISCARD_OLDEST", LIBPOOL_WHEN_FULL_DISCARD_OLDEST}};
    libpool_options_t options = LIBPOOL_OPTIONS_INIT;
    next<int64_t>(words);  // the seed
    options.queue = codes.at(next<std::string>(words));
    options.queue_capacity = next<uint64_t>(words);
    options.when_full = codes.at(next<std::string>(words));
    options.core_threads = next<uint32_t>(words);
    options.max_threads = next<uint32_t>(words);
    options.keep_alive_ns = 3600 * LIBPOOL_SECOND;
    pool_.reset();
    tasks_.clear();
    pool_ = makePool(options);
  }

  std::string submit(int32_t priority) {
    Task& task = tasks_.emplace_back();
    task.id = static_cast<int>(tasks_.size()) - 1;
    libpool_task_t description = LIBPOOL_TASK_INIT;
    description.run = Task::run;
    description.arg = &task;
    description.priority = priority;
    return libpool_status_name(libpool_submit_task(pool_, &description, task.future.out()));
  }

  std::string shutdownNow() {
    std::string answer = "drained";
    const auto note = [](void* text, const libpool_task_t* task) {
      *static_cast<std::string*>(text) += " " + std::to_string(static_cast<Task*>(task->arg)->id);
    };
    libpool_shutdown_now(pool_, note, &answer);
    return answer;
  }

  std::deque<Task> tasks_;
  Pool pool_;
};

}  // namespace

int main(int argc, char** argv) {
  std::ifstream recording(argc == 2 ? argv[1] : "");
  const std::string separator = " | ";
  Player player;
  std::string script;
  long steps = 0;
  for (std::string line; std::getline(recording, line); ++steps) {
    const std::string command = line.substr(0, line.find(separator));
    if (command.starts_with("create")) script.clear();
    const std::string answered = command + separator + player.perform(command) + separator;
    const auto agrees = [&] { return answered + player.state() == line; };
    // Gives up before the tasks at their gates do, so that the difference is printed.
    if (!line.starts_with(answered) || !eventually(agrees, kHang / 2)) {
      std::printf("%sJava:    %s\nlibpool: %s%s\n", script.c_str(), line.c_str(), answered.c_str(),
                  player.state().c_str());
      (void)std::fflush(stdout);
      std::_Exit(EXIT_FAILURE);  // the pool's tasks are still at their gates
    }
    script += "         " + line + "\n";
  }
  if (steps == 0) die("usage: replay FILE, with a recording from Recorder.java");
  std::printf("libpool and ThreadPoolExecutor agree on %ld steps\n", steps);
}
