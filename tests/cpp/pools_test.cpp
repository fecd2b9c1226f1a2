// A Pool's options, hooks and lifetime.
#include <limits>
#include <vector>

#include "fixtures.h"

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
