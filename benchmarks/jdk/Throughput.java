import static java.lang.System.nanoTime;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;

/** As workloads/throughput.h, and the memory of a queue. */
final class Throughput extends Family {
  Throughput(ExecutorService pool, Params params) {
    super(pool, params);
  }

  void flood(int marksPerTask) throws InterruptedException {
    flood(marksPerTask, index -> pool.execute(EMPTY));
  }

  void onDone() throws InterruptedException {
    flood(2, index -> CompletableFuture.runAsync(EMPTY, pool).thenRun(EMPTY));
  }

  void work() throws InterruptedException {
    flood(1, index -> pool.execute(() -> Marks.computeAndMark(500)));
  }

  void sleeping() throws InterruptedException {
    flood(1, index -> pool.execute(Throughput::sleepingTask));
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

  void floodWhileResizing() throws InterruptedException {
    ThreadPoolExecutor resizable = (ThreadPoolExecutor) pool;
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
    flood(1);
    resizer.interrupt();
    resizer.join();
  }

  void arguments(int bytes) {
    int words = bytes / Long.BYTES;
    long start = nanoTime();
    for (long index = 1; index <= tasks; index++) {
      pool.execute(taskWith(words, index));
    }
    Marks.await(words * sumUpTo(tasks) + tasks * sumUpTo(words - 1));
    report("ns", nanoTime() - start, tasks);
  }

  /** A few words are captured one by one, which takes one allocation. More go in an array. */
  private static Runnable taskWith(int words, long a) {
    long b = a + 1;
    if (words == 2) {
      return () -> Marks.mark(a + b);
    }
    if (words == 6) {
      long c = a + 2;
      long d = a + 3;
      long e = a + 4;
      long f = a + 5;
      return () -> Marks.mark(a + b + c + d + e + f);
    }
    long[] array = new long[words];
    for (int index = 0; index < words; index++) {
      array[index] = a + index;
    }
    return () -> {
      long sum = 0;
      for (long word : array) {
        sum += word;
      }
      Marks.mark(sum);
    };
  }

  void bursts() throws InterruptedException {
    int burst = params.get("burst");
    int rounds = Math.max(1, tasks / burst);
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
    report("ns", elapsed, (long) rounds * burst);
  }

  void backlog() throws Exception {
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

  /** Each task is an object with an argument, as the native pools store a function and an argument. */
  void queueMemory() throws Exception {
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
}
