// Creating a pool, changing its sizes, and reading its counters.
#include "executor/executor.h"

namespace libpool {
namespace {

libpool_options_t withName(libpool_options_t options, const char* name) {
  options.name = name;
  return options;
}

void addTally(libpool_stats_t& stats, const Tally& tally) {
  stats.running += static_cast<std::uint32_t>(tally.running.read());
  stats.succeeded += tally.succeeded.read();
  stats.failed += tally.failed.read();
  stats.cancelled += tally.cancelled.read();
  stats.discarded += tally.discarded.read();
}

}  // namespace

Executor::Executor(const libpool_options_t& resolved, os::Text name, RecordStore::Owner records)
    : name_(std::move(name)),
      fixed_(withName(resolved, name_.get())),
      records_(std::move(records)),
      queue_(ranked()),
      tuning_(fixed_) {
  records_->setPool(*this);
  roster_.raiseLimit(fixed_.max_threads);
}

Executor* Executor::create(const libpool_options_t& options) {
  const libpool_options_t resolved = resolveOptions(options);
  os::Text name = os::copyText(resolved.name);
  if (!name || !os::watchForks() || !os::thread_slot::hold()) return nullptr;
  RecordStore::Owner records(os::create<RecordStore>());
  auto* pool = records ? os::create<Executor>(resolved, std::move(name), std::move(records)) : nullptr;
  if (pool != nullptr && pool->queue_.initialize()) return pool;
  if (pool != nullptr) os::destroy(pool);
  os::thread_slot::release();
  return nullptr;
}

libpool_options_t Executor::options() {
  const os::Locked locked(submitLock_);
  return tuning_;
}

libpool_status_t Executor::reconfigure(const libpool_options_t& options) {
  const libpool_options_t resolved = resolveOptions(options);
  if (!canReconfigure(fixed_, resolved)) return LIBPOOL_INVALID;
  bool leaveSooner = false;
  {
    const os::Locked locked(submitLock_);
    // Sleepers must look again at whether to leave, and when. Else they are left alone, with their idle time.
    leaveSooner = resolved.max_threads < workerCount() || resolved.core_threads < tuning_.core_threads ||
                  resolved.keep_alive_ns < tuning_.keep_alive_ns ||
                  (resolved.flags & ~tuning_.flags & LIBPOOL_POOL_CORE_TIMEOUT) != 0;
    const bool newPolicy = resolved.when_full != tuning_.when_full;
    tuning_ = withName(resolved, fixed_.name);
    setControl(control());
    roster_.raiseLimit(resolved.max_threads);
    if (newPolicy) roomLine_.askAllToPlanAgain();
    ++pins_;
  }
  if (leaveSooner) wakeAllWorkers();
  whilePinned(Frame::Role::kCallback, [&] { growForWaitingTasks(); });
  return LIBPOOL_OK;
}

libpool_status_t Executor::prestart() {
  libpool_status_t status = LIBPOOL_OK;
  const auto reserveCore = [&]() -> Worker* {
    const os::Locked locked(submitLock_);
    status = state() == RunState::kRunning ? LIBPOOL_OK : LIBPOOL_SHUT_DOWN;
    if (status != LIBPOOL_OK || workerCount() >= tuning_.core_threads) return nullptr;
    status = LIBPOOL_NO_THREAD;  // unless it starts
    return reserveWorker();
  };
  submitLock_.lock();
  ++pins_;
  // With a short keep-alive the first may have left before the last starts.
  std::uint32_t mostToStart = tuning_.core_threads;
  submitLock_.unlock();
  whilePinned(Frame::Role::kCallback, [&] {
    for (Worker* worker = reserveCore(); worker != nullptr && addWorker(*worker); worker = reserveCore()) {
      status = LIBPOOL_OK;
      if (mostToStart-- <= 1) break;
    }
  });
  return status;
}

libpool_stats_t Executor::stats() {
  const os::Locked locked(submitLock_);
  libpool_stats_t stats{.size = sizeof stats,
                        .state = static_cast<std::uint32_t>(state()),
                        .threads = workerCount(),
                        .largest_threads = std::max(largestSize_, workerCount()),
                        .delayed = delayed_,
                        .accepted = accepted_,
                        .rejected = rejected_,
                        .caller_ran = callerRan_,
                        .thread_failures = threadFailures_};
  addTally(stats, sharedTally_);
  roster_.workers().forEach([&](const Worker& worker) { addTally(stats, worker.tally); });
  const os::Locked bothLocked(takeLock_);
  stats.queued = waitingJobs() - queue_.hidden();
  return stats;
}

}  // namespace libpool
