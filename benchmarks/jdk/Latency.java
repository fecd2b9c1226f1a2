import static java.lang.System.nanoTime;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;

/** As workloads/latency.h. */
final class Latency extends Family {
  Latency(ExecutorService pool, Params params) {
    super(pool, params);
  }

  private void timeRoundTrips(Step trip) throws Exception {
    long start = nanoTime();
    long trips = 0;
    while (trips < tasks && nanoTime() - start < 30 * MILLISECOND) {
      for (int index = 0; index < 16; index++, trips++) {
        trip.run();
      }
    }
    report("us", nanoTime() - start, trips * MICROSECOND);
    Marks.require(trips);
  }

  void roundTrip() throws Exception {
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

  void roundTripFuture() throws Exception {
    timeRoundTrips(() -> require(pool.submit(successor(1)).get() == 2, "a future gave the wrong result"));
  }

  void trickle() {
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

  void submitLatency() throws InterruptedException {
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

  /** Leaves out the compiler's and the collector's threads. */
  private static long javaThreadsCpuTime() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum();
  }
}
