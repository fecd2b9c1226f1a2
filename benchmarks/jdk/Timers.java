import static java.lang.System.nanoTime;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/** As workloads/timers.h, and the memory of a timer. */
final class Timers extends Family {
  Timers(ExecutorService pool, Params params) {
    super(pool, params);
  }

  private Future<?> schedule(Callable<?> task, long delay) {
    return ((ScheduledExecutorService) pool).schedule(task, delay, NANOSECONDS);
  }

  private List<Future<?>> distantTimers(int count) {
    List<Future<?>> timers = new ArrayList<>(count);
    for (int index = 0; index < count; index++) {
      timers.add(schedule(EMPTY_CALL, 60 * SECOND + Pools.scatter(index, 60_000_000) * MICROSECOND));
    }
    return timers;
  }

  void cancel() {
    int queued = params.get("queued");
    int rounds = Math.max(1, tasks / queued);
    long start = nanoTime();
    for (int round = 0; round < rounds; round++) {
      distantTimers(queued).forEach(Family::requireCancel);
    }
    report("ns", nanoTime() - start, (long) rounds * queued);
  }

  void pushBack() {
    List<Future<?>> timers = distantTimers(params.get("queued"));
    long start = nanoTime();
    for (int index = 0; index < tasks; index++) {
      int chosen = Pools.scatter(index, timers.size());
      requireCancel(timers.get(chosen));
      timers.set(chosen, schedule(EMPTY_CALL, 120 * SECOND));
    }
    report("ns", nanoTime() - start, tasks);
    timers.forEach(Family::requireCancel);
  }

  void memory() {
    long before = liveBytes();
    List<Future<?>> timers = distantTimers(params.get("queued"));
    report("bytes", liveBytes() - before, timers.size());
    timers.forEach(Family::requireCancel);
  }

  void fire() {
    long due = nanoTime() + params.pauseNanos();
    for (int index = 0; index < tasks; index++) {
      schedule(EMPTY_CALL, due + Pools.scatter(index, (int) MILLISECOND) - nanoTime());
    }
    Marks.await(tasks);
    report("ns", nanoTime() - due, tasks);
  }

  void late() {
    long[] lateness = new long[tasks];
    long due = nanoTime() + 5 * MILLISECOND;
    for (int index = 0; index < tasks; index++) {
      due += params.pauseNanos();
      schedule(Executors.callable(latenessTask(lateness, index, due)), due - nanoTime());
    }
    sleep(due - nanoTime());
    Marks.await(tasks);
    reportPercentiles(lateness);
  }
}
