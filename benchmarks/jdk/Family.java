import static java.lang.System.nanoTime;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** What the families of workloads share. Each workload mirrors its namesake in workloads/. */
abstract class Family {
  static final long MICROSECOND = 1000;
  static final long MILLISECOND = 1000 * MICROSECOND;
  static final long SECOND = 1000 * MILLISECOND;
  static final Runnable EMPTY = Marks::mark;
  static final Callable<Void> EMPTY_CALL =
      () -> {
        Marks.mark();
        return null;
      };

  /** A later pass replaces the figures of an earlier one. Main thread only. */
  static final Map<String, Double> FIGURES = new HashMap<>();

  interface Step {
    void run() throws Exception;
  }

  final ExecutorService pool;
  final Params params;
  final int tasks;

  Family(ExecutorService pool, Params params) {
    this.pool = pool;
    this.params = params;
    this.tasks = params.get("tasks");
  }

  void submitAll(Runnable task, int count) {
    for (int index = 0; index < count; index++) {
      pool.execute(task);
    }
  }

  /** Runs the step while every worker is occupied, then awaits the tasks that it left queued. */
  void behindGate(int queuedTasks, Step step) throws Exception {
    int workers = params.get("workers");
    Phaser gate = new Phaser(workers + 1);
    submitAll(
        () -> {
          gate.arriveAndAwaitAdvance();
          gate.arriveAndAwaitAdvance();
          Marks.mark();
        },
        workers);
    gate.arriveAndAwaitAdvance();
    step.run();
    gate.arrive();
    Marks.await((long) workers + queuedTasks);
  }

  static Callable<Long> successor(long number) {
    return () -> {
      Marks.mark();
      return number + 1;
    };
  }

  static Runnable latenessTask(long[] samples, int index, long due) {
    return () -> {
      samples[index] = nanoTime() - due;
      Marks.mark();
    };
  }

  static long sumUpTo(long last) {
    return last * (last + 1) / 2;
  }

  static void require(boolean holds, String reason) {
    if (!holds) {
      throw new IllegalStateException(reason);
    }
  }

  static void requireCancel(Future<?> future) {
    require(future.cancel(false), "a waiting task was not cancelled");
  }

  static long runTogether(int count, IntConsumer body) throws InterruptedException {
    Phaser ready = new Phaser(count);
    long[] starts = new long[count];
    Thread[] threads = new Thread[count];
    Arrays.setAll(
        threads,
        index ->
            new Thread(
                () -> {
                  ready.arriveAndAwaitAdvance();
                  starts[index] = nanoTime();
                  body.accept(index);
                }));
    for (Thread thread : threads) {
      thread.start();
    }
    for (Thread thread : threads) {
      thread.join();
    }
    return Arrays.stream(starts).min().orElseThrow();
  }

  /** Thread.sleep rounds to milliseconds, and one park may end early. */
  static void sleep(long duration) {
    long end = nanoTime() + duration;
    for (long left = duration; left > 0; left = end - nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  static long liveBytes() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(memoryPool -> memoryPool.getCollectionUsage() != null)
        .mapToLong(memoryPool -> memoryPool.getCollectionUsage().getUsed())
        .sum();
  }

  static void report(String metric, long amount, long count) {
    FIGURES.put(metric, (double) amount / count);
  }

  static void reportPercentiles(long[] samples) {
    Arrays.sort(samples);
    report("p50_us", samples[samples.length / 2], MICROSECOND);
    report("p99_us", samples[(int) (samples.length * 99L / 100)], MICROSECOND);
  }
}
