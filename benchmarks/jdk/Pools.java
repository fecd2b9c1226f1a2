import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The JDK's executor for each workload. */
final class Pools {
  private Pools() {}

  static ExecutorService create(String pool, String workload, Params params) {
    int workers = params.get("workers");
    if (pool.equals("forkjoin")) {
      return new ForkJoinPool(workers);
    }
    return switch (workload) {
      case "bounded" -> bounded(workers, params.get("capacity"));
      case "priority", "priority-backlog" -> prioritised(workers, params.get("levels"));
      case "hooks" -> hooked(workers);
      case "cached" -> Executors.newCachedThreadPool();
      case "timers-cancel", "timers-push-back", "timers-fire", "timers-late", "timer-memory" -> scheduler(workers);
      default -> new Fixed(workers, new LinkedBlockingQueue<>());
    };
  }

  /** As scatter() in workloads/tasks.h. */
  static int scatter(long index, int range) {
    return (int) ((((index * 0x9E3779B97F4A7C15L) >>> 32) * range) >>> 32);
  }

  private static class Fixed extends ThreadPoolExecutor {
    Fixed(int workers, BlockingQueue<Runnable> queue) {
      super(workers, workers, 0, TimeUnit.SECONDS, queue);
    }
  }

  private static ExecutorService bounded(int workers, int capacity) {
    ThreadPoolExecutor pool = new Fixed(workers, new ArrayBlockingQueue<>(capacity));
    pool.setRejectedExecutionHandler(
        (task, full) -> {
          try {
            full.getQueue().put(task);
          } catch (InterruptedException interrupt) {
            throw new RejectedExecutionException(interrupt);
          }
        });
    return pool;
  }

  private record Ranked(Runnable task, int priority, long order) implements Runnable, Comparable<Ranked> {
    @Override
    public void run() {
      task.run();
    }

    @Override
    public int compareTo(Ranked other) {
      return priority != other.priority ? Integer.compare(other.priority, priority) : Long.compare(order, other.order);
    }
  }

  private static ExecutorService prioritised(int workers, int levels) {
    AtomicLong submitted = new AtomicLong();
    return new Fixed(workers, new PriorityBlockingQueue<>()) {
      @Override
      public void execute(Runnable task) {
        long order = submitted.getAndIncrement();
        super.execute(new Ranked(task, scatter(order, levels), order));
      }
    };
  }

  private static ExecutorService hooked(int workers) {
    return new Fixed(workers, new LinkedBlockingQueue<>()) {
      @Override
      protected void beforeExecute(Thread worker, Runnable task) {
        Marks.mark();
      }

      @Override
      protected void afterExecute(Runnable task, Throwable thrown) {
        Marks.mark();
      }
    };
  }

  private static ExecutorService scheduler(int workers) {
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(workers);
    pool.setRemoveOnCancelPolicy(true);
    return pool;
  }
}
