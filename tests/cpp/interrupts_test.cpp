// How an interrupted callable ends.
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
