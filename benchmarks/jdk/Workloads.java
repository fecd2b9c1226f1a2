import static java.lang.System.nanoTime;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** One pass of a workload on any ExecutorService. Each method mirrors its namesake in workloads/. */
final class Workloads {
  private static final long MICROSECOND = 1000;
  private static final long MILLISECOND = 1000 * MICROSECOND;
  private static final Runnable EMPTY = Marks::mark;
  private static final Callable<Void> EMPTY_CALL =
      () -> {
        Marks.mark();
        return null;
      };

  private interface Step {
    void run() throws Exception;
  }

  private final ExecutorService pool;
  private final Params params;
  private final int tasks;
  private final Map<String, Double> metrics = new HashMap<>();

  Workloads(ExecutorService pool, Params params) {
    this.pool = pool;
    this.params = params;
    this.tasks = params.get("tasks");
  }

  Map<String, Double> run(String workload) throws Exception {
    if (!workload.equals("cached")) {
      warmUp(workload.equals("hooks") ? 3 : 1);
    }
    switch (workload) {
      case "flood", "bounded", "priority" -> flood(1, index -> pool.execute(EMPTY));
      case "hooks" -> flood(3, index -> pool.execute(EMPTY));
      case "on-done" -> flood(2, index -> CompletableFuture.runAsync(EMPTY, pool).thenRun(EMPTY));
      case "work" -> flood(1, index -> pool.execute(() -> Marks.computeAndMark(500)));
      case "uneven" -> flood(1, index -> pool.execute(() -> unevenTask(index)));
      case "sleeping" -> flood(1, index -> pool.execute(Workloads::sleepingTask));
      case "reconfigure" -> floodWhileResizing((ThreadPoolExecutor) pool);
      case "bursts", "cached" -> bursts();
      case "futures" -> timeTasks(this::futures);
      case "group" -> timeTasks(() -> pool.invokeAll(Collections.nCopies(tasks, EMPTY_CALL)));
      case "completion" -> timeTasks(this::completion);
      case "tree" -> tree(this::spawning);
      case "fork-join" -> tree(depth -> new Joining(depth).invoke());
      case "priority-backlog" -> backlog();
      case "cancel" -> cancel();
      case "round-trip" -> roundTrip();
      case "round-trip-future" -> timeRoundTrips(() -> pool.submit(EMPTY_CALL).get());
      case "trickle" -> trickle();
      case "submit-latency" -> submitLatency();
      case "memory" -> memory();
      case "timers-cancel" -> timersCancel((ScheduledExecutorService) pool);
      case "timers-fire" -> timersFire((ScheduledExecutorService) pool);
      case "timers-late" -> timersLate((ScheduledExecutorService) pool);
      default -> throw new IllegalArgumentException("unknown workload: " + workload);
    }
    return metrics;
  }

  private void warmUp(int marksPerTask) {
    submitAll(EMPTY, 1000);
    Marks.await(1000L * marksPerTask);
  }

  private void submitAll(Runnable task, int count) {
    for (int index = 0; index < count; index++) {
      pool.execute(task);
    }
  }

  private List<Future<?>> asyncAll(int count) {
    List<Future<?>> pending = new ArrayList<>(count);
    for (int index = 0; index < count; index++) {
      pending.add(pool.submit(EMPTY_CALL));
    }
    return pending;
  }

  private static void unevenTask(int index) {
    Marks.computeAndMark(Pools.scatter(index, 100) == 0 ? 50_000 : 50);
  }

  private static void sleepingTask() {
    sleep(100 * MICROSECOND);
    Marks.mark();
  }

  private void flood(int marksPerTask, IntConsumer submit) throws InterruptedException {
    int submitters = params.get("submitters");
    int each = tasks / submitters;
    long start =
        runTogether(
            submitters,
            submitter -> {
              for (int index = 0; index < each; index++) {
                submit.accept(index);
              }
            });
    Marks.await((long) each * submitters * marksPerTask);
    report("ns", nanoTime() - start, (long) each * submitters);
  }

  private void floodWhileResizing(ThreadPoolExecutor resizable) throws InterruptedException {
    int workers = params.get("workers");
    Thread resizer =
        new Thread(
            () -> {
              while (!Thread.currentThread().isInterrupted()) {
                resizable.setMaximumPoolSize(workers + 1);
                resizable.setCorePoolSize(workers + 1);
                sleep(MILLISECOND);
                resizable.setCorePoolSize(workers);
                resizable.setMaximumPoolSize(workers);
                sleep(MILLISECOND);
              }
            });
    resizer.start();
    flood(1, index -> pool.execute(EMPTY));
    resizer.interrupt();
    resizer.join();
  }

  private long runBursts(int rounds, int burst) throws InterruptedException {
    long elapsed = 0;
    for (int round = 0; round < rounds; round++) {
      CountDownLatch done = new CountDownLatch(burst);
      long start = nanoTime();
      submitAll(
          () -> {
            Marks.mark();
            done.countDown();
          },
          burst);
      done.await();
      elapsed += nanoTime() - start;
      sleep(params.pauseNanos());
    }
    Marks.require((long) rounds * burst);
    return elapsed;
  }

  private void bursts() throws InterruptedException {
    int burst = params.get("burst");
    int rounds = Math.max(1, tasks / burst);
    runBursts(Math.max(1, rounds / 4), burst);
    report("ns", runBursts(rounds, burst), (long) rounds * burst);
  }

  private void timeTasks(Step runAll) throws Exception {
    long start = nanoTime();
    runAll.run();
    report("ns", nanoTime() - start, tasks);
    Marks.require(tasks);
  }

  private void futures() throws Exception {
    for (Future<?> future : asyncAll(tasks)) {
      future.get();
    }
  }

  private void completion() throws Exception {
    CompletionService<Void> service = new ExecutorCompletionService<>(pool);
    for (int index = 0; index < tasks; index++) {
      service.submit(EMPTY_CALL);
    }
    for (int index = 0; index < tasks; index++) {
      service.take().get();
    }
  }

  private void spawning(int depth) {
    if (depth > 0) {
      submitAll(() -> spawning(depth - 1), 2);
    }
    Marks.mark();
  }

  private static final class Joining extends RecursiveAction {
    private static final long serialVersionUID = 1;
    private final int depth;

    Joining(int depth) {
      this.depth = depth;
    }

    @Override
    protected void compute() {
      if (depth > 0) {
        Joining forked = new Joining(depth - 1);
        forked.fork();
        new Joining(depth - 1).compute();
        forked.join();
      }
      Marks.mark();
    }
  }

  private void tree(IntConsumer root) {
    int depth = 31 - Integer.numberOfLeadingZeros(tasks);
    long nodes = (2L << depth) - 1;
    long start = nanoTime();
    pool.execute(() -> root.accept(depth));
    Marks.await(nodes);
    report("ns", nanoTime() - start, nodes);
  }

  /** Runs the step while every worker is occupied, then awaits the tasks that it left queued. */
  private void behindGate(int queuedTasks, Step step) throws Exception {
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

  private void backlog() throws Exception {
    int queued = params.get("queued");
    int rounds = Math.max(1, tasks / queued);
    AtomicLong elapsed = new AtomicLong();
    for (int round = 0; round < rounds; round++) {
      AtomicLong remaining = new AtomicLong(queued);
      Runnable task =
          () -> {
            if (remaining.decrementAndGet() == 0) {
              elapsed.addAndGet(nanoTime());
            }
            Marks.mark();
          };
      behindGate(
          queued,
          () -> {
            elapsed.addAndGet(-nanoTime());
            submitAll(task, queued);
          });
    }
    report("ns", elapsed.get(), (long) rounds * queued);
  }

  private void cancel() throws Exception {
    int queued = params.get("queued");
    int rounds = Math.max(1, tasks / queued);
    AtomicLong elapsed = new AtomicLong();
    for (int round = 0; round < rounds; round++) {
      behindGate(
          0,
          () -> {
            List<Future<?>> pending = asyncAll(queued);
            long start = nanoTime();
            for (long index = 0; index < queued; index++) {
              requireCancel(pending.get((int) (index * Integer.MAX_VALUE % queued)));
            }
            ((ThreadPoolExecutor) pool).purge(); // A cancelled task keeps its place in the queue until this.
            elapsed.addAndGet(nanoTime() - start);
          });
    }
    report("ns", elapsed.get(), (long) rounds * queued);
  }

  private void timeRoundTrips(Step trip) throws Exception {
    long start = nanoTime();
    long trips = 0;
    while (trips < tasks && nanoTime() - start < 100 * MILLISECOND) {
      for (int index = 0; index < 16; index++, trips++) {
        trip.run();
      }
    }
    report("us", nanoTime() - start, trips * MICROSECOND);
    Marks.require(trips);
  }

  private void roundTrip() throws Exception {
    AtomicBoolean done = new AtomicBoolean();
    Runnable task =
        () -> {
          Marks.mark();
          done.setRelease(true);
        };
    timeRoundTrips(
        () -> {
          done.setPlain(false);
          pool.execute(task);
          while (!done.getAcquire()) {
            Thread.onSpinWait();
          }
        });
  }

  private static Runnable latenessTask(long[] samples, int index, long due) {
    return () -> {
      samples[index] = nanoTime() - due;
      Marks.mark();
    };
  }

  private void trickle() {
    long[] delays = new long[tasks];
    sleep(5 * MILLISECOND);
    long cpuBefore = javaThreadsCpuTime();
    for (int index = 0; index < tasks; index++) {
      pool.execute(latenessTask(delays, index, nanoTime()));
      sleep(params.pauseNanos());
    }
    Marks.await(tasks);
    report("cpu_us", javaThreadsCpuTime() - cpuBefore, tasks * MICROSECOND);
    reportPercentiles(delays);
  }

  private void submitLatency() throws InterruptedException {
    int submitters = params.get("submitters");
    int each = tasks / submitters;
    long[] samples = new long[each * submitters];
    runTogether(
        submitters,
        submitter -> {
          long before = nanoTime();
          for (int index = 0; index < each; index++) {
            pool.execute(EMPTY);
            long after = nanoTime();
            samples[submitter * each + index] = after - before;
            before = after;
          }
        });
    Marks.await(samples.length);
    reportPercentiles(samples);
  }

  /** Each task is an object with an argument, as the native pools store a function and an argument. */
  private void memory() throws Exception {
    behindGate(
        tasks,
        () -> {
          long before = liveBytes();
          for (int index = 0; index < tasks; index++) {
            int steps = index % 2;
            pool.execute(() -> Marks.computeAndMark(steps));
          }
          report("bytes", liveBytes() - before, tasks);
        });
  }

  private void timersCancel(ScheduledExecutorService scheduler) {
    long bytesBefore = liveBytes();
    List<Future<?>> timers = new ArrayList<>(tasks);
    long start = nanoTime();
    for (int index = 0; index < tasks; index++) {
      long delay = (60_000_000L + Pools.scatter(index, 60_000_000)) * MICROSECOND;
      timers.add(scheduler.schedule(EMPTY_CALL, delay, NANOSECONDS));
    }
    long scheduling = nanoTime() - start;
    report("bytes", liveBytes() - bytesBefore, tasks);
    start = nanoTime();
    timers.forEach(Workloads::requireCancel);
    report("ns", scheduling + nanoTime() - start, tasks);
  }

  private void timersFire(ScheduledExecutorService scheduler) {
    long due = nanoTime() + params.pauseNanos();
    for (int index = 0; index < tasks; index++) {
      scheduler.schedule(EMPTY_CALL, due + Pools.scatter(index, (int) MILLISECOND) - nanoTime(), NANOSECONDS);
    }
    Marks.await(tasks);
    report("ns", nanoTime() - due, tasks);
  }

  private void timersLate(ScheduledExecutorService scheduler) {
    long[] lateness = new long[tasks];
    long due = nanoTime() + 5 * MILLISECOND;
    for (int index = 0; index < tasks; index++) {
      due += params.pauseNanos();
      scheduler.schedule(latenessTask(lateness, index, due), due - nanoTime(), NANOSECONDS);
    }
    sleep(due - nanoTime());
    Marks.await(tasks);
    reportPercentiles(lateness);
  }

  private static void requireCancel(Future<?> future) {
    if (!future.cancel(false)) {
      throw new IllegalStateException("a waiting task was not cancelled");
    }
  }

  private static long runTogether(int count, IntConsumer body) throws InterruptedException {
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
  private static void sleep(long duration) {
    long end = nanoTime() + duration;
    for (long left = duration; left > 0; left = end - nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  /** Leaves out the compiler's and the collector's threads. */
  private static long javaThreadsCpuTime() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum();
  }

  private static long liveBytes() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(memoryPool -> memoryPool.getCollectionUsage() != null)
        .mapToLong(memoryPool -> memoryPool.getCollectionUsage().getUsed())
        .sum();
  }

  private void report(String metric, long amount, long count) {
    metrics.put(metric, (double) amount / count);
  }

  private void reportPercentiles(long[] samples) {
    Arrays.sort(samples);
    report("p50_us", samples[samples.length / 2], MICROSECOND);
    report("p99_us", samples[(int) (samples.length * 99L / 100)], MICROSECOND);
    report("worst_us", samples[samples.length - 1], MICROSECOND);
  }
}
