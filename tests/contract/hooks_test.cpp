// The hooks that surround a task.
#include <set>
#include <stdexcept>
#include <string>

#include "rig.h"

namespace contract {
namespace {

using Words = std::vector<std::string>;

TEST_CASE("Callbacks come in order, on the worker's thread", "[hooks]") {
  Words log;
  std::set<std::thread::id> threads;
  const auto note = [&](const char* word) {
    return [&, word](auto&&...) { log.emplace_back(word), threads.insert(std::this_thread::get_id()); };
  };
  Rig rig({.core_threads = 1}, {.workerStart = note("start"),
                                .workerExit = note("exit"),
                                .before = note("before"),
                                .after = note("after"),
                                .terminated = note("terminated")});
  Job& job = rig.heldJob({}, [&] { return note("run")(), 0; });
  job.cleanup = note("destroy_arg");
  job.done = note("done");
  must(onDone(rig.submit(job).future, job.done));
  libpool_shutdown(rig);
  job.gate.open();
  REQUIRE(libpool_await_termination(rig, kHangNs) == LIBPOOL_OK);
  CHECK(log == Words{"start", "before", "run", "after", "destroy_arg", "done", "exit", "terminated"});
  CHECK(threads == std::set{job.thread.load()});
}

TEST_CASE("after_task gets the outcome, the error and the message", "[hooks]") {
  Words log;
  Rig rig({.core_threads = 1}, {.after = [&](Job& job, libpool_status_t outcome, int error, const char* message) {
            log.push_back(std::to_string(job.id) + libpool_status_name(outcome) + std::to_string(error) + message);
          }});
  const bool withFutures = GENERATE(false, true);
  const Body bodies[] = {[] { return 0; }, [] { return 7; }, []() -> int { throw std::runtime_error("why"); }};
  for (const Body& body : bodies)
    must(withFutures ? rig.offer(rig.job({}, body)) : rig.offerWithoutFuture(rig.job({}, body)));
  Job& interrupted = rig.occupy({}, libpool_interrupted);
  libpool_future_cancel(interrupted.future, 1);
  rig.drain();
  CHECK(log == Words{"0LIBPOOL_OK0", "1LIBPOOL_FAILED7", "2LIBPOOL_ABORTED0why", "3LIBPOOL_CANCELLED1"});
}

TEST_CASE("Task hooks surround inline runs, and skip tasks that never run", "[hooks]") {
  Ids before;
  Ids after;
  Rig rig({.core_threads = 1, .queue_capacity = 1},
          {.before = [&](Job& job) { before.push_back(job.id); },
           .after = [&](Job& job, auto...) { after.push_back(job.ranHere() ? job.id : -1); }});
  rig.occupy({}, [&] { return rig.submit().join(); });
  const Job& queued = rig.submit();
  rig.submit({.when_full = LIBPOOL_WHEN_FULL_DISCARD});
  rig.submit({.when_full = LIBPOOL_WHEN_FULL_CALLER_RUNS});
  libpool_future_cancel(queued.future, 0);
  rig.drain();
  CHECK(before == Ids{0, 3, 4});
  CHECK(after == Ids{3, 4, 0});
}

}  // namespace
}  // namespace contract
