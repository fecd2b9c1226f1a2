import static java.lang.System.nanoTime;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;

/** As workloads/futures.h. */
final class Futures extends Family {
  Futures(ExecutorService pool, Params params) {
    super(pool, params);
  }

  private List<Future<Long>> asyncAll(int count) {
    List<Future<Long>> pending = new ArrayList<>(count);
    for (int index = 0; index < count; index++) {
      pending.add(pool.submit(successor(index)));
    }
    return pending;
  }

  private static void timeTasks(int count, Step runAll) throws Exception {
    long start = nanoTime();
    runAll.run();
    report("ns", nanoTime() - start, count);
    Marks.require(count);
  }

  void futures() throws Exception {
    int window = params.get("queued");
    int count = Math.max(window, tasks);
    timeTasks(count, () -> slide(asyncAll(window), count));
  }

  private void slide(List<Future<Long>> pending, int count) throws Exception {
    int window = pending.size();
    for (int index = 0, oldest = 0; index < count; index++) {
      require(pending.get(oldest).get() == index + 1, "a future gave the wrong result");
      if (index + window < count) {
        pending.set(oldest, pool.submit(successor(index + window)));
      }
      oldest = oldest + 1 == window ? 0 : oldest + 1;
    }
  }

  void group() throws Exception {
    timeTasks(tasks, () -> pool.invokeAll(Collections.nCopies(tasks, EMPTY_CALL)));
  }

  void completion() throws Exception {
    timeTasks(tasks, this::takeInCompletionOrder);
  }

  private void takeInCompletionOrder() throws Exception {
    CompletionService<Void> service = new ExecutorCompletionService<>(pool);
    for (int index = 0; index < tasks; index++) {
      service.submit(EMPTY_CALL);
    }
    for (int index = 0; index < tasks; index++) {
      service.take().get();
    }
  }

  void cancel() throws Exception {
    int queued = params.get("queued");
    int rounds = Math.max(1, tasks / queued);
    AtomicLong elapsed = new AtomicLong();
    for (int round = 0; round < rounds; round++) {
      behindGate(
          0,
          () -> {
            List<Future<Long>> pending = asyncAll(queued);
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
}
