// What libpool.hpp adds to the C ABI: ownership, types, exceptions and the translation of options.
#include <poll.h>
#include <pthread.h>

#include <future>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "catch.h"
#include "libpool.hpp"

namespace {

using namespace std::chrono_literals;
using libpool::Future;
using libpool::Group;
using libpool::Hooks;
using libpool::Options;
using libpool::Pool;
using libpool::Status;
using libpool::Task;
using libpool::TaskOptions;
using libpool::WhenFull;
namespace this_task = libpool::this_task;

template <class F>
Status thrown_by(F&& action) {
  try {
    action();
  } catch (const libpool::Error& error) {
    return error.status();
  }
  return Status::ok;
}

template <class T>
std::string message_of(const Future<T>& future) {
  try {
    future.get();
  } catch (const std::exception& exception) {
    return exception.what();
  }
  return "nothing was thrown";
}

Options one_worker(std::uint64_t capacity = 0, WhenFull when_full = WhenFull::unset) {
  Options options;
  options.core_threads = 1;
  options.queue_capacity = capacity;
  options.when_full = when_full;
  return options;
}

// Occupies one worker of a pool until it is opened or destroyed.
class Blocker {
 public:
  explicit Blocker(const libpool::PoolRef& pool) {
    std::promise<void> started;
    std::future<void> running = started.get_future();
    pool.execute([started = std::move(started), opened = opened_->get_future()]() mutable {
      started.set_value();
      opened.wait();
    });
    running.wait();
  }
  void open() { opened_.reset(); }

 private:
  std::optional<std::promise<void>> opened_{std::in_place};
};

// Its use_count tells how many callables that captured it are alive.
std::shared_ptr<int> make_token() { return std::make_shared<int>(0); }

struct Custom {
  int code;
};

int forty_two() { return 42; }

// Checks that a callable of `words` words arrives intact, wherever it is stored.
template <std::size_t words>
void check_payload(const Pool& pool) {
  std::array<std::size_t, words> payload{};
  std::iota(payload.begin(), payload.end(), std::size_t{1});
  const auto sum = [payload] { return std::accumulate(payload.begin(), payload.end(), std::size_t{0}); };
  CHECK(pool.submit(sum).get() == words * (words + 1) / 2);
}

}  // namespace

TEST_CASE("futures carry values of any movable type") {
  const Pool pool = Pool::fixed(2);
  CHECK(pool.submit(forty_two).get() == 42);
  CHECK(*pool.submit([owned = std::make_unique<int>(7)]() mutable { return std::move(owned); }).get() == 7);

  const std::string original = "text";
  const Future<std::string> copy = pool.submit([&]() -> const std::string& { return original; });
  CHECK(copy.get() == "text");
  CHECK(&copy.get() == &copy.get());
  CHECK(&copy.get() != &original);
}

TEST_CASE("scalars come back exactly, whether or not they fit in the result pointer") {
  const Pool pool = Pool::fixed(2);
  const auto round_trips = [&](auto value) { return pool.submit([value] { return value; }).get() == value; };
  for (const std::intptr_t value : {INTPTR_MIN, std::intptr_t{-1}, std::intptr_t{0}, INTPTR_MAX}) {
    CHECK(round_trips(value));
  }
  CHECK(round_trips(-1));
  CHECK(round_trips(true));
  CHECK(round_trips(0.1));
  CHECK(round_trips(-0.1));
  CHECK(round_trips(0.1L));
  CHECK(round_trips(&pool));
  CHECK(round_trips(Status::full));
}

TEST_CASE("callables of every size and alignment arrive intact") {
  const Pool pool = Pool::fixed(2);
  check_payload<1>(pool);
  check_payload<3>(pool);
  check_payload<32>(pool);
  check_payload<1000>(pool);
  struct alignas(128) Aligned {
    std::uintptr_t operator()() const { return reinterpret_cast<std::uintptr_t>(this); }
  };
  CHECK(pool.submit(Aligned{}).get() % 128 == 0);
  CHECK(pool.submit([byte = char{3}]() mutable { return ++byte + 0; }).get() == 4);
}

TEST_CASE("concurrent submitters never share a callable's storage") {
  constexpr std::uint64_t each = 4000;
  std::atomic<std::uint64_t> sum{0};
  {
    const Pool pool = Pool::fixed(3);
    std::array<std::thread, 16> submitters;  // more than the arena has lanes
    for (std::thread& submitter : submitters) {
      submitter = std::thread([&] {
        for (std::uint64_t i = 1; i <= each; ++i) {
          pool.execute([&sum, i] { sum += i; });
          pool.execute([&sum, i, twice = 2 * i, thrice = 3 * i] { sum += twice + thrice - 4 * i; });
        }
      });
    }
    for (std::thread& submitter : submitters) submitter.join();
  }
  CHECK(sum == 16 * each * (each + 1));
}

TEST_CASE("get rethrows the task's own exception, every time") {
  const Pool pool = Pool::single();
  const Future<int> custom = pool.submit([]() -> int { throw Custom{5}; });
  CHECK(custom.wait() == Status::aborted);
  CHECK_THROWS_AS(custom.get(), Custom);
  CHECK_THROWS_AS(custom.get(), Custom);
  CHECK(message_of(pool.submit([] { throw std::out_of_range("100%s"); })) == "100%s");
}

TEST_CASE("a value lives as long as its future, and a callable only as long as its task") {
  const auto in_callable = make_token();
  const auto in_value = make_token();
  Future<std::shared_ptr<int>> future;
  {
    const Pool pool;
    future = pool.submit([in_callable, &in_value] { return in_value; });
    CHECK(future.wait() == Status::ok);
    CHECK(in_callable.use_count() == 1);
  }
  CHECK(in_value.use_count() == 2);
  future = {};
  CHECK(in_value.use_count() == 1);
}

TEST_CASE("a callable that never runs is destroyed") {
  const auto token = make_token();
  const auto never = [token] { ++*token; };
  const Pool pool(one_worker(1));
  const Blocker blocker(pool);
  const Future<void> queued = pool.submit(never);
  CHECK(thrown_by([&] { queued.get(0s); }) == Status::timeout);
  CHECK_FALSE(pool.wait_idle(0s));

  CHECK(pool.try_execute(never) == Status::full);
  CHECK(thrown_by([&] { pool.execute(never); }) == Status::full);
  CHECK(thrown_by([&] { static_cast<void>(pool.submit(never)); }) == Status::full);
  TaskOptions options;
  options.when_full = WhenFull::discard;
  CHECK(thrown_by([&] { pool.submit(never, options).get(); }) == Status::discarded);
  options.when_full = WhenFull::block;
  options.block_timeout = 0s;
  CHECK(pool.try_execute(never, options) == Status::timeout);
  options = {};
  options.when_full = WhenFull::caller_runs;
  options.never_inline = true;
  CHECK(pool.try_execute(never, options) == Status::full);
  CHECK(queued.cancel());
  CHECK(thrown_by([&] { queued.get(); }) == Status::cancelled);

  pool.execute(never);
  CHECK(pool.shutdown_now() == 1);
  CHECK(token.use_count() == 2);
  CHECK(*token == 0);
}

TEST_CASE("a callable whose copy throws submits nothing") {
  struct Uncopyable {
    Uncopyable() = default;
    Uncopyable(const Uncopyable&) { throw Custom{1}; }
    Uncopyable(Uncopyable&&) noexcept = default;
    void operator()() const {}
  } const callable;
  const Pool pool;
  CHECK_THROWS_AS(pool.execute(callable), Custom);
  CHECK(thrown_by([&] { pool.execute(static_cast<void (*)()>(nullptr)); }) == Status::invalid);
  CHECK(pool.stats().accepted == 0);
}

TEST_CASE("a refused Task can be offered again") {
  int ran = 0;
  Task task([&ran, owned = std::make_unique<int>(9)] { ran = *owned; });
  const Pool closed;
  closed.shutdown();
  CHECK(closed.await_termination());
  CHECK(closed.try_execute(task) == Status::shut_down);
  REQUIRE(task);
  Pool().execute(task);
  CHECK(ran == 9);
  CHECK_FALSE(task);
  CHECK(thrown_by([&] { task.run(); }) == Status::invalid);
}

TEST_CASE("shutdown_now hands back tasks that outlive their pool") {
  std::vector<int> order;
  std::vector<Task> left;
  Future<std::string> future;
  {
    const Pool pool(one_worker());
    const Blocker blocker(pool);
    pool.execute([&order] { order.push_back(1); });
    future = pool.submit([&order, two = 2] { return std::to_string(order.emplace_back(two)); });
    pool.schedule(1h, [] { throw Custom{3}; });
    CHECK(pool.shutdown_now([&](Task task) { left.push_back(std::move(task)); }) == 3);
  }
  CHECK(future.wait() == Status::cancelled);
  REQUIRE(left.size() == 3);
  Pool().execute(std::move(left[0]));
  left[1].run();
  CHECK_THROWS_AS(left[2].run(), Custom);
  CHECK(order == std::vector<int>{1, 2});
}

TEST_CASE("pthread_exit unwinds through a task") {
  const auto token = make_token();
  const auto exits = [token]() -> int { pthread_exit(nullptr); };

  SECTION("on a worker") {
    const Pool pool = Pool::single();
    CHECK(thrown_by([&] { pool.submit(exits).get(); }) == Status::aborted);
    CHECK(pool.submit(forty_two).get() == 42);
  }
  SECTION("on a caller that runs it") {
    const Pool pool(one_worker(1, WhenFull::caller_runs));
    const Blocker blocker(pool);
    pool.execute([] {});
    std::thread([&] { static_cast<void>(pool.submit(exits)); }).join();
    std::thread([&] { pool.execute(exits); }).join();
    std::thread([&] { static_cast<void>(pool.try_execute_batch(3, [exits](std::size_t) { exits(); })); }).join();
    CHECK(pool.stats().failed == 3);
  }
  SECTION("in parallel_for") {
    const Pool pool = Pool::single();
    std::thread([&] {
      pool.parallel_for(1, [&](std::size_t, std::size_t) { exits(); });
      ++*token;
    }).join();
    CHECK(*token == 0);
  }
  CHECK(token.use_count() == 2);
}

TEST_CASE("Interrupted ends a task as cancelled or expired") {
  const Pool pool = Pool::single();
  std::promise<void> started;
  const Future<void> sleeper = pool.submit([&] {
    started.set_value();
    this_task::sleep_for(libpool::forever);
  });
  started.get_future().wait();
  CHECK_FALSE(sleeper.cancel());
  CHECK(sleeper.wait() == Status::cancelled);

  TaskOptions options;
  options.timeout = 0s;
  CHECK(pool.submit([] { this_task::sleep_for(1h); }, options).wait() == Status::expired);
  CHECK(pool.submit([] { throw libpool::Interrupted(); }).wait() == Status::failed);
}

TEST_CASE("OnInterrupt unblocks a task") {
  const Pool pool = Pool::single();
  std::promise<void> registered;
  const Future<void> future = pool.submit([&] {
    std::promise<void> woken;
    const this_task::OnInterrupt guard([&] { woken.set_value(); });
    registered.set_value();
    woken.get_future().wait();
    this_task::throw_if_interrupted();
  });
  registered.get_future().wait();
  future.cancel();
  CHECK(future.wait() == Status::cancelled);
  CHECK(thrown_by([] { const this_task::OnInterrupt outside([] {}); }) == Status::invalid);
}

TEST_CASE("on_done takes one move-only callback") {
  const auto token = make_token();
  const Pool pool;
  const Future<void> future = pool.schedule(1h, [] {});
  std::promise<Status> outcome;
  std::future<Status> seen = outcome.get_future();
  future.on_done([token, outcome = std::move(outcome)](Status status) mutable { outcome.set_value(status); });
  CHECK(thrown_by([&] { future.on_done([token](Status) {}); }) == Status::invalid);
  future.cancel();
  CHECK(seen.get() == Status::cancelled);
  CHECK(token.use_count() == 1);
}

TEST_CASE("a periodic callable keeps its state until it throws") {
  const Pool pool;
  const auto third_run_throws = [runs = 0]() mutable {
    if (++runs == 3) throw Custom{runs};
  };
  CHECK_THROWS_AS(pool.schedule(0s, 1ms, third_run_throws, libpool::Repeat::fixed_delay).get(60s), Custom);
  CHECK(thrown_by([&] { pool.schedule(0s, 0s, third_run_throws); }) == Status::invalid);
}

TEST_CASE("durations saturate") {
  using libpool::Duration;
  CHECK(Duration(1500us).nanoseconds() == 1500000);
  CHECK(Duration(0.25s).nanoseconds() == 250000000);
  CHECK(Duration(std::chrono::hours::max()).nanoseconds() == INT64_MAX);
  CHECK(Duration(std::chrono::hours::min()).nanoseconds() == INT64_MIN);
  CHECK(Duration(1s * std::numeric_limits<double>::infinity()).nanoseconds() == INT64_MAX);
}

TEST_CASE("priorities order the queue") {
  std::vector<int> order;
  Options options = one_worker();
  options.queue = libpool::Queue::priority;
  const Pool pool(options);
  Blocker blocker(pool);
  for (const int priority : {0, -1, 5}) {
    TaskOptions task;
    task.priority = priority;
    pool.execute([&order, priority] { order.push_back(priority); }, task);
  }
  blocker.open();
  CHECK(pool.wait_idle());
  CHECK(order == std::vector<int>{5, 0, -1});
}

TEST_CASE("a group yields typed futures in the order they ended") {
  const Pool pool = Pool::single();
  const Group<std::string> group(libpool::collect);
  const Future<std::string> late = group.submit(
      pool, [] { return "late"; }, TaskOptions{1h});
  CHECK_FALSE(group.next(0s));
  group.execute(pool, [] { return "first"; });
  group.execute(pool, []() -> std::string { throw Custom{2}; });

  pollfd ready{group.fd(), POLLIN, 0};
  CHECK(poll(&ready, 1, 60000) == 1);
  CHECK(group.next().get() == "first");
  CHECK_THROWS_AS(group.next().get(), Custom);
  CHECK(group.wait(0s) == Status::timeout);
  group.cancel();
  CHECK(group.next().native_handle() == late.native_handle());
  CHECK_FALSE(group.next());
  CHECK(group.wait() == Status::aborted);
  CHECK(group.try_execute(pool, [] { return ""; }) == Status::cancelled);
  CHECK(thrown_by([] { Group<>().next(); }) == Status::invalid);
}

TEST_CASE("a batch stops at the first refusal and frees the rest") {
  const auto token = make_token();
  std::vector<std::size_t> seen;
  const Pool pool(one_worker(100));
  Blocker blocker(pool);
  const libpool::BatchResult batch = pool.try_execute_batch(1000, [&seen, token](std::size_t i) { seen.push_back(i); });
  CHECK(batch.accepted == 100);
  CHECK(batch.status == Status::full);
  blocker.open();
  pool.wait_idle();
  std::vector<std::size_t> expected(100);
  std::iota(expected.begin(), expected.end(), std::size_t{0});
  CHECK(seen == expected);
  CHECK(token.use_count() == 1);
}

TEST_CASE("parallel_for covers the range and rethrows") {
  const Pool pool = Pool::fixed(3);
  std::vector<int> visits(10000);
  pool.parallel_for(visits.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) ++visits[i];
  });
  CHECK(std::count(visits.begin(), visits.end(), 1) == 10000);
  const auto throws = [](std::size_t, std::size_t) { throw Custom{4}; };
  CHECK_THROWS_AS(pool.parallel_for(100, throws, 1), Custom);
}

TEST_CASE("options reach the pool, and errors name the field") {
  Options options = one_worker(7, WhenFull::block);
  options.max_threads = 3;
  options.keep_alive = 5s;
  options.stack_size = 2 << 20;
  options.grow_first = options.block_signals = true;
  options.name = "named";
  const Pool pool(options);

  Options changed = pool.options();
  CHECK(changed.name == "named");
  changed.core_threads = 2;
  changed.core_timeout = true;
  pool.reconfigure(changed);
  libpool_options_t actual = LIBPOOL_OPTIONS_INIT;
  REQUIRE(libpool_get_options(pool.native_handle(), &actual) == LIBPOOL_OK);
  CHECK(actual.core_threads == 2);
  CHECK(actual.max_threads == 3);
  CHECK(actual.keep_alive_ns == 5 * LIBPOOL_SECOND);
  CHECK(actual.queue_capacity == 7);
  CHECK(actual.stack_size == 2 << 20);
  CHECK(actual.when_full == LIBPOOL_WHEN_FULL_BLOCK);
  CHECK(actual.flags == (LIBPOOL_POOL_CORE_TIMEOUT | LIBPOOL_POOL_GROW_FIRST | LIBPOOL_POOL_BLOCK_SIGNALS));

  changed.name = "other";
  CHECK(thrown_by([&] { pool.reconfigure(changed); }) == Status::invalid);
  options.core_threads = 4;
  std::string reason;
  try {
    const Pool invalid(options);
  } catch (const libpool::Error& error) {
    reason = error.what();
  }
  CHECK(reason.find("max_threads") != std::string::npos);
  CHECK(Pool::single().options().serial);
  CHECK(Pool::cached(9).options().queue == libpool::Queue::handoff);
}

TEST_CASE("hooks are called in order") {
  std::vector<std::string> log;
  const auto logs = [&log](const char* event) { return [&log, event] { log.emplace_back(event); }; };
  Hooks hooks;
  hooks.spawn_thread = [&](std::function<void()> entry) {
    log.emplace_back("spawn");
    return std::thread(std::move(entry));
  };
  hooks.on_worker_start = logs("start");
  hooks.before_task = logs("before");
  hooks.after_task = [&](Status outcome, std::string_view text) { log.push_back(name(outcome) + std::string(text)); };
  hooks.on_worker_exit = logs("exit");
  hooks.on_terminated = logs("terminated");
  Pool(one_worker(), hooks).execute([] { throw std::runtime_error(": why"); });
  CHECK(log == std::vector<std::string>{"spawn", "start", "before", "LIBPOOL_ABORTED: why", "exit", "terminated"});
}

TEST_CASE("hooks can refuse a thread, abort a task and pick a policy") {
  Hooks hooks;
  SECTION("spawn_thread") {
    hooks.spawn_thread = [](const std::function<void()>&) { return std::thread(); };
    CHECK(Pool(one_worker(), hooks).try_execute([] {}) == Status::no_thread);
  }
  SECTION("before_task") {
    hooks.before_task = [] { throw std::runtime_error("not now"); };
    CHECK(message_of(Pool(one_worker(), hooks).submit(forty_two)) == "not now");
  }
  SECTION("on_full") {
    hooks.on_full = [](const libpool_task_t&) { return WhenFull::caller_runs; };
    const Pool pool(one_worker(1), hooks);
    const Blocker blocker(pool);
    pool.execute([] {});
    CHECK(pool.submit(this_task::worker_index).get() == -1);
  }
}

TEST_CASE("tasks may submit while the destructor waits") {
  std::atomic<int> leaves{0};
  std::function<void(int)> split;
  {
    const Pool pool = Pool::fixed(2);
    split = [&](int depth) {
      if (depth == 0) ++leaves;
      for (int i = 0; depth > 0 && i < 2; ++i) pool.execute([&split, depth] { split(depth - 1); });
    };
    split(10);
  }
  CHECK(leaves == 1024);
}

TEST_CASE("a task may destroy its own Pool, and the hooks outlive it") {
  auto terminated = std::make_shared<std::promise<void>>();
  std::future<void> finished = terminated->get_future();
  Hooks hooks;
  hooks.on_terminated = [terminated] { terminated->set_value(); };
  auto pool = std::make_unique<Pool>(one_worker(), std::move(hooks));
  std::atomic<int> ran{0};
  {
    const Blocker blocker(*pool);
    pool->execute([&pool, &ran, borrowed = libpool::PoolRef(*pool)] {
      pool.reset();
      borrowed.execute([&ran, one = 1] { ran += one; });
      this_task::pool().execute([&ran] { ++ran; });
    });
  }
  finished.wait();
  CHECK(ran == 2);
}

TEST_CASE("empty handles answer invalid") {
  Pool pool = Pool::fixed(1);
  const Future<void> timer = pool.schedule(1h, [] {});
  pool = Pool::fixed(2);
  CHECK(timer.wait(0s) == Status::cancelled);
  pool.prestart();
  CHECK(pool.stats().threads == 2);
  pool.close();
  CHECK_FALSE(pool);
  CHECK(pool.try_execute([token = make_token()] {}) == Status::invalid);
  CHECK_FALSE(this_task::pool());
  CHECK(thrown_by([] { Future<int>().get(); }) == Status::invalid);
}
