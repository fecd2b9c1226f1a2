// libpool through its C ABI, with default options but for the feature that is timed.
#include "libpool.h"

#include <array>
#include <memory>

#include "workloads/common.h"
#include "workloads/loops.h"
#include "workloads/timers.h"

namespace bench {
namespace {

void check(libpool_status_t status) {
  if (status != LIBPOOL_OK) [[unlikely]] {
    fail(libpool_status_name(status));
  }
}

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};

class Future {
 public:
  explicit Future(libpool_future_t* future) : future_(future) {}

  void get() {
    check(libpool_future_get(future_.get(), LIBPOOL_FOREVER, nullptr));
    future_.reset();
  }
  bool cancel() { return libpool_future_cancel(future_.get(), 0) == 1; }

 private:
  std::unique_ptr<libpool_future_t, Releaser<libpool_future_release>> future_;
};

template <Task task>
int as_call(void* arg, void** /*result*/) {
  task(arg);
  return 0;
}

libpool_task_t describe(Task run, void* arg) {
  libpool_task_t task = LIBPOOL_TASK_INIT;
  task.run = run;
  task.arg = arg;
  return task;
}

class Fixed {
 public:
  explicit Fixed(const Params& params) : Fixed(params, [](libpool_options_t& /*options*/) {}) {}

  template <Task task>
  void submit(void* arg) {
    check(libpool_execute(pool(), task, arg));
  }

  template <Task task>
  Future async(void* arg) {
    libpool_future_t* future = nullptr;
    check(libpool_submit(pool(), as_call<task>, arg, &future));
    return Future(future);
  }

  template <Task task>
  void schedule(void* arg, int64_t delay) {
    check(libpool_schedule(pool(), task, arg, delay, 0, nullptr));
  }

  template <Task task>
  Future timer(void* arg, int64_t delay) {
    libpool_future_t* future = nullptr;
    check(libpool_schedule(pool(), task, arg, delay, 0, &future));
    return Future(future);
  }

  template <Task task>
  void run_group(int64_t count) {
    check(libpool_group_wait(submit_group(task, count, 0).get(), LIBPOOL_FOREVER));
  }

  template <Task task>
  void join(void* arg) {
    Future forked = async<task>(arg);
    task(arg);
    forked.get();
  }

  template <RangeBody body>
  void for_ranges(int64_t count, bool /*even*/) {
    const auto call_body = [](void* /*arg*/, size_t begin, size_t end) {
      body(static_cast<int64_t>(begin), static_cast<int64_t>(end));
      return 0;
    };
    check(libpool_parallel_for(pool(), count, 0, call_body, nullptr));
  }

  void resize(int64_t workers) {
    libpool_options_t options = LIBPOOL_OPTIONS_INIT;
    check(libpool_get_options(pool(), &options));
    options.core_threads = options.max_threads = static_cast<uint32_t>(workers);
    check(libpool_reconfigure(pool(), &options));
  }

 protected:
  using Group = std::unique_ptr<libpool_group_t, Releaser<libpool_group_release>>;

  Fixed(const Params& params, const std::function<void(libpool_options_t&)>& adjust) {
    libpool_options_t options = LIBPOOL_OPTIONS_INIT;
    options.core_threads = static_cast<uint32_t>(params.workers);
    adjust(options);
    libpool_t* created = nullptr;
    check(libpool_create(&options, &created));
    pool_.reset(created);
  }

  libpool_t* pool() { return pool_.get(); }

  Group submit_group(Task run, int64_t count, uint32_t flags) {
    libpool_task_t task = describe(run, nullptr);
    check(libpool_group_create(flags, &task.group));
    for (int64_t index = 0; index < count; ++index) {
      task.arg = as_arg(index);
      check(libpool_submit_task(pool(), &task, nullptr));
    }
    return Group(task.group);
  }

 private:
  std::unique_ptr<libpool_t, Releaser<libpool_destroy>> pool_;
};

struct Bounded : Fixed {
  explicit Bounded(const Params& params)
      : Fixed(params, [&](libpool_options_t& options) {
          options.queue_capacity = params.capacity;
          options.when_full = LIBPOOL_WHEN_FULL_BLOCK;
        }) {}
};

struct Cached : Fixed {
  explicit Cached(const Params& params)
      : Fixed(params, [](libpool_options_t& options) {
          options.core_threads = 0;
          options.max_threads = UINT32_MAX;
          options.queue = LIBPOOL_QUEUE_HANDOFF;
        }) {}
};

struct Hooked : Fixed {
  explicit Hooked(const Params& params)
      : Fixed(params, [](libpool_options_t& options) {
          options.before_task = [](void*, void*) { mark(); };
          options.after_task = [](void*, void*, libpool_status_t, int, const char*) { mark(); };
        }) {}
};

class Prioritised : public Fixed {
 public:
  explicit Prioritised(const Params& params)
      : Fixed(params, [](libpool_options_t& options) { options.queue = LIBPOOL_QUEUE_PRIORITY; }),
        levels_(params.levels) {}

  template <Task task>
  void submit(void* arg) {
    submit_ranked(task, arg, nullptr);
  }

  template <Task task>
  Future async(void* arg) {
    libpool_future_t* future = nullptr;
    submit_ranked(task, arg, &future);
    return Future(future);
  }

 private:
  void submit_ranked(Task run, void* arg, libpool_future_t** future) {
    libpool_task_t task = describe(run, arg);
    task.priority = static_cast<int32_t>(scatter(as_number(arg), levels_));
    check(libpool_submit_task(pool(), &task, future));
  }

  int64_t levels_;
};

struct Batching : Fixed {
  using Fixed::Fixed;

  template <Task task>
  void submit_all(int64_t count) {
    constexpr int64_t kBatch = 256;
    const libpool_task_t description = describe(task, nullptr);
    std::array<void*, kBatch> args{};
    for (int64_t first = 0; first < count; first += kBatch) {
      const int64_t size = std::min(kBatch, count - first);
      for (int64_t index = 0; index < size; ++index) {
        args[index] = as_arg(first + index);
      }
      size_t accepted = 0;
      check(libpool_submit_batch(pool(), &description, args.data(), size, &accepted));
    }
  }
};

struct Notifying : Fixed {
  using Fixed::Fixed;

  template <Task task>
  void submit(void* arg) {
    const auto done = [](void* /*context*/, libpool_status_t /*outcome*/) { mark(); };
    libpool_future_t* future = nullptr;
    check(libpool_submit(pool(), as_call<task>, arg, &future));
    check(libpool_future_on_done(future, done, nullptr));
    libpool_future_release(future);
  }
};

struct Collecting : Fixed {
  using Fixed::Fixed;

  template <Task task>
  void run_group(int64_t count) {
    const Group group = submit_group(task, count, LIBPOOL_GROUP_COLLECT);
    for (int64_t index = 0; index < count; ++index) {
      libpool_future_t* future = nullptr;
      check(libpool_group_next(group.get(), LIBPOOL_FOREVER, &future));
      Future(future).get();
    }
  }
};

}  // namespace

std::vector<Workload> workloads() {
  return common_workloads_and<Fixed>({
      {"bounded", flood<Bounded>},
      {"priority", flood<Prioritised>},
      {"batch", flood<Batching>},
      {"hooks", flood<Hooked, empty_task, 3>},
      {"on-done", flood<Notifying, empty_task, 2>},
      {"reconfigure", flood<Resizing<Fixed>>},
      {"futures", futures<Fixed>},
      {"group", group<Fixed>},
      {"completion", group<Collecting>},
      {"cached", bursts<Cached>},
      {"fork-join", fork_join<Fixed>},
      {"cancel", cancel<Fixed>},
      {"priority-cancel", cancel<Prioritised>},
      {"priority-backlog", backlog<Prioritised>},
      {"round-trip-future", round_trip_future<Fixed>},
      {"for-even", parallel_for<Fixed, true>},
      {"for-skewed", parallel_for<Fixed, false>},
      {"memory", memory<Fixed>},
      {"timers-cancel", timers_cancel<Fixed>},
      {"timers-fire", timers_fire<Fixed>},
      {"timers-late", timers_late<Fixed>},
      {"timers-idle", timers_idle<Fixed>},
  });
}

}  // namespace bench
