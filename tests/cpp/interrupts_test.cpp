// How an interrupted callable ends.
#include <vector>

#include "fixtures.h"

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

TEST_CASE("a callable with no value is cancelled only if it was told, and a value is always kept") {
  const Pool pool = Pool::single();
  const Group<> dropped;
  const auto stop_pool = [] { this_task::pool().shutdown_now(); };
  const auto stop_pool_and_ask = [=] {
    stop_pool();
    return this_task::interrupted();
  };

  SECTION("void, never asked") { CHECK(pool.submit(stop_pool).wait() == Status::ok); }
  SECTION("void, told") {
    CHECK(pool.submit([=] { stop_pool_and_ask(); }).wait() == Status::cancelled);
  }
  SECTION("a value, told") { CHECK(pool.submit(stop_pool_and_ask).get()); }
  SECTION("a group's member, told") {
    dropped.execute(pool, stop_pool_and_ask);
    CHECK(dropped.wait() == Status::cancelled);
  }
  SECTION("no future, told") {
    pool.execute(stop_pool_and_ask);
    pool.await_termination();
    CHECK(pool.stats().cancelled == 1);
  }
  SECTION("a Task that a told task runs by hand") {
    const auto run_by_hand = [=] {
      stop_pool_and_ask();
      return thrown_by([] { Task([] {}).run(); });
    };
    CHECK(pool.submit(run_by_hand).get() == Status::ok);
  }
  SECTION("a Task that is run by hand, and is the first to be told") {
    const auto run_by_hand = [=] {
      stop_pool();
      return thrown_by([] { Task(this_task::throw_if_interrupted).run(); });
    };
    CHECK(pool.submit(run_by_hand).get() == Status::interrupted);
  }
}

TEST_CASE("Interrupted from a task with no future cancels it only after an interrupt") {
  std::vector<Status> outcomes;
  Hooks hooks;
  hooks.after_task = [&](Status outcome, std::string_view) { outcomes.push_back(outcome); };
  {
    const Pool pool(one_worker(), hooks);
    for (const bool interrupt : {false, true}) {
      pool.execute([&pool, interrupt] {
        if (interrupt) pool.shutdown_now();
        throw libpool::Interrupted();
      });
    }
  }
  CHECK(outcomes == std::vector<Status>{Status::aborted, Status::cancelled});
}

TEST_CASE("a callable that polls until its deadline expires") {
  TaskOptions options;
  options.timeout = 20ms;
  const auto poll = [] {
    while (!this_task::interrupted()) std::this_thread::yield();
  };
  CHECK(Pool::single().submit(poll, options).wait() == Status::expired);
}

TEST_CASE("parallel_for throws Interrupted only if a range was told") {
  const Pool pool = Pool::single();
  int ranges = 0;
  SECTION("told") {
    const auto ask = [&](std::size_t, std::size_t) {
      pool.shutdown_now();
      if (this_task::interrupted()) ++ranges;
    };
    CHECK_THROWS_AS(pool.parallel_for(10, ask, 1), libpool::Interrupted);
    CHECK(ranges == 1);
  }
  SECTION("only its caller was told, earlier") {
    const Pool caller = Pool::single();
    const auto clean_up = [&] {
      caller.shutdown_now();
      if (!this_task::interrupted()) return 0;
      pool.parallel_for(
          10, [&](std::size_t, std::size_t) { ++ranges; }, 1);
      return ranges;
    };
    CHECK(caller.submit(clean_up).get() == 10);
  }
}
