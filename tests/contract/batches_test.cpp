// libpool_submit_batch.
#include "filling.h"

namespace contract {
namespace {

struct Batch {
  Batch(Rig& rig, size_t count, libpool_task_t form = {}, bool held = false) {
    for (size_t i = 0; i < count; ++i) {
      Job& job = held ? rig.heldJob(form) : rig.job(form);
      args.push_back(&job);
      form = job.task;
    }
    status = libpool_submit_batch(rig, &form, args.data(), count, &accepted);
    for (size_t i = 0; i < accepted; ++i) ++static_cast<Job*>(args[i])->accepts;
  }
  std::vector<void*> args;
  size_t accepted = 0;
  libpool_status_t status;
};

TEST_CASE("A batch runs in order, also when it must wait for room", "[batches]") {
  const uint64_t capacity = GENERATE(0, 7);
  Rig rig({.core_threads = 1, .queue_capacity = capacity, .when_full = LIBPOOL_WHEN_FULL_BLOCK});
  const Batch batch(rig, 2000);
  CHECK(batch.status == LIBPOOL_OK);
  CHECK(batch.accepted == 2000);
  rig.drain();
  CHECK(rig.runOrder() == firstIds(2000));
}

TEST_CASE("A batch is admitted like single submits, up to the first refusal", "[batches]") {
  Rig rig({.core_threads = 2, .max_threads = 3, .queue_capacity = 4});
  const Batch batch(rig, 10, {}, true);
  CHECK(batch.status == LIBPOOL_FULL);
  CHECK(batch.accepted == 7);
  CHECK(shapeOf(rig) == Shape{3, 4});
  CHECK(rig.stats().rejected == 1);
}

TEST_CASE("A batch wakes a worker for each of its tasks", "[batches]") {
  Rig rig({.core_threads = 4});
  shapeAfterHolding(rig, 4);
  rig.drain();
  const Batch batch(rig, 4, {}, true);
  CHECK(eventually([&] { return rig.runOrder().size() == 8; }));
}

TEST_CASE("Each task of a batch joins the group", "[batches]") {
  const Group group = makeGroup();
  Rig rig({.core_threads = 2});
  const Batch batch(rig, 100, {.group = group});
  CHECK(libpool_group_wait(group, kHangNs) == LIBPOOL_OK);
  CHECK(rig.stats().succeeded == 100);
}

TEST_CASE("An empty batch is accepted and starts nothing", "[batches]") {
  Rig rig;
  size_t accepted = 1;
  const libpool_task_t& task = rig.job().task;
  CHECK(libpool_submit_batch(rig, &task, &task.arg, 0, &accepted) == LIBPOOL_OK);
  CHECK(accepted == 0);
  CHECK(shapeOf(rig) == Shape{0, 0});
}

}  // namespace
}  // namespace contract
