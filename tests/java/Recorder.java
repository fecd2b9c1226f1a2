import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * Plays seeded scripts of gated tasks on the JDK's ThreadPoolExecutor, and records what it did, for replay.cpp.
 *
 * <p>Each line is "command | answer | state once the pool has settled". The scripts stay clear of libpool's
 * deliberate differences: an unbounded queue has equal core and maximum sizes, a bounded one has a core thread if
 * the pool can grow, a cancel also removes the task from the queue, a submit after shutdown is refused under any
 * policy, and a hand-off queue never discards the oldest.
 */
public final class Recorder {
  private static final int STEPS = 50;
  private static final long HANG_NANOS = TimeUnit.SECONDS.toNanos(60);

  /** Usage: java Recorder.java FILE SCRIPTS FIRST_SEED. */
  public static void main(String[] args) throws IOException {
    int scripts = Integer.parseInt(args[1]);
    long firstSeed = Long.parseLong(args[2]);
    try (PrintWriter out = new PrintWriter(args[0], "UTF-8")) {
      for (int i = 0; i < scripts; i++) {
        new Recorder(firstSeed + i, out).play();
      }
    }
  }

  private enum Phase {
    QUEUED('q'), RUNNING('r'), DONE('d'), INTERRUPTED('i'), RAN_IN_CALLER('m'), CANCELLED('c'), DISCARDED('x'),
    REFUSED('-');

    final char letter;

    Phase(char letter) {
      this.letter = letter;
    }
  }

  private enum Policy {
    REJECT(new ThreadPoolExecutor.AbortPolicy()),
    CALLER_RUNS(new ThreadPoolExecutor.CallerRunsPolicy()),
    DISCARD(new ThreadPoolExecutor.DiscardPolicy()),
    DISCARD_OLDEST(new ThreadPoolExecutor.DiscardOldestPolicy());

    final RejectedExecutionHandler handler;

    Policy(RejectedExecutionHandler handler) {
      this.handler = handler;
    }
  }

  private enum QueueKind { BOUNDED, UNBOUNDED, PRIORITY, HANDOFF }

  private final class Task implements Runnable {
    final int id = tasks.size();
    final int priority;
    final Semaphore gate = new Semaphore(0);
    final FutureTask<Void> future = new FutureTask<>(this::body, null);
    volatile Phase phase = Phase.QUEUED;
    volatile Thread thread;
    boolean released;

    Task(int priority) {
      this.priority = priority;
    }

    @Override
    public void run() {
      future.run();
    }

    private void body() {
      thread = Thread.currentThread();
      if (thread == player) {
        phase = Phase.RAN_IN_CALLER;
        return;
      }
      phase = Phase.RUNNING;
      gate.acquireUninterruptibly();
      phase = Thread.interrupted() ? Phase.INTERRUPTED : Phase.DONE;
    }
  }

  private final long seed;
  private final PrintWriter out;
  private final Random random;
  private final QueueKind kind;
  private final Policy policy;
  private final ThreadPoolExecutor pool;
  private final Thread player = Thread.currentThread();
  private final List<Task> tasks = new ArrayList<>();
  private final List<Thread> workers = new CopyOnWriteArrayList<>();
  private final int capacity;

  private Recorder(long seed, PrintWriter out) {
    this.seed = seed;
    this.out = out;
    // The first draw of Random barely differs between neighbouring seeds.
    random = new Random(new Random(seed).nextLong());
    kind = QueueKind.values()[Math.max(0, random.nextInt(6) - 2)];
    policy = Policy.values()[random.nextInt(kind == QueueKind.HANDOFF ? 3 : 4)];
    capacity = kind == QueueKind.BOUNDED ? 1 + random.nextInt(4) : 0;
    int max = randomMax();
    pool = new ThreadPoolExecutor(randomCore(max), max, 1, TimeUnit.HOURS, newQueue(), this::newWorker, this::onFull);
  }

  private int randomMax() {
    return 1 + random.nextInt(5);
  }

  private int randomCore(int max) {
    if (kind == QueueKind.UNBOUNDED || kind == QueueKind.PRIORITY) {
      return max;
    }
    int least = kind == QueueKind.BOUNDED && max > 1 ? 1 : 0;
    return least + random.nextInt(max + 1 - least);
  }

  private BlockingQueue<Runnable> newQueue() {
    switch (kind) {
      case BOUNDED:
        return new LinkedBlockingQueue<>(capacity);
      case PRIORITY:
        return new PriorityBlockingQueue<>(1,
            Comparator.<Runnable>comparingInt(task -> -((Task) task).priority).thenComparingInt(t -> ((Task) t).id));
      case HANDOFF:
        return new SynchronousQueue<>();
      default:
        return new LinkedBlockingQueue<>();
    }
  }

  private Thread newWorker(Runnable work) {
    Thread worker = new Thread(work);
    worker.setDaemon(true);
    workers.add(worker);
    return worker;
  }

  /** Applies the JDK's policy, and notes which task it dropped. */
  private void onFull(Runnable newcomer, ThreadPoolExecutor executor) {
    if (executor.isShutdown()) {
      throw new RejectedExecutionException();
    }
    policy.handler.rejectedExecution(newcomer, executor);
    for (Task task : tasksIn(Phase.QUEUED)) {
      if (!executor.getQueue().contains(task)) {
        task.phase = Phase.DISCARDED;
      }
    }
  }

  private void play() {
    record("create " + seed + " " + kind + " " + capacity + " " + policy + " " + sizes(), "ok");
    for (int step = 0; step < STEPS; step++) {
      int dice = random.nextInt(100);
      boolean late = step > STEPS / 2;
      if (dice < 52) {
        submit();
      } else if (dice < 74) {
        release();
      } else if (dice < 84) {
        cancel();
      } else if (dice < 94) {
        resize();
      } else if (!late) {
        pool.prestartAllCoreThreads();
        record("prestart", "ok");
      } else if (dice < 98) {
        shutdown();
      } else {
        shutdownNow();
      }
    }
    shutdown();
    while (!pool.isTerminated()) {
      release();
    }
  }

  private void submit() {
    Task task = new Task(kind == QueueKind.PRIORITY ? random.nextInt(5) - 2 : 0);
    tasks.add(task);
    String answer = "LIBPOOL_OK";
    try {
      pool.execute(task);
    } catch (RejectedExecutionException refusal) {
      task.phase = Phase.REFUSED;
      answer = pool.isShutdown() ? "LIBPOOL_SHUT_DOWN" : "LIBPOOL_FULL";
    }
    record("submit " + task.priority, answer);
  }

  private void release() {
    List<Task> running = tasksIn(Phase.RUNNING);
    if (running.isEmpty()) {
      return;
    }
    Task task = running.get(random.nextInt(running.size()));
    task.released = true;
    task.gate.release();
    record("release " + task.id, "ok");
  }

  private void cancel() {
    List<Task> targets = tasksIn(Phase.QUEUED);
    targets.addAll(tasksIn(Phase.RUNNING));
    if (targets.isEmpty()) {
      return;
    }
    Task task = targets.get(random.nextInt(targets.size()));
    task.future.cancel(true);
    boolean removed = pool.remove(task);
    if (removed) {
      task.phase = Phase.CANCELLED;
    }
    record("cancel " + task.id, removed ? "1" : "0");
  }

  private void resize() {
    int max = randomMax();
    int core = randomCore(max);
    // In the order that keeps core <= max between the two calls.
    if (max >= pool.getCorePoolSize()) {
      pool.setMaximumPoolSize(max);
      settle();
      pool.setCorePoolSize(core);
    } else {
      pool.setCorePoolSize(core);
      pool.setMaximumPoolSize(max);
    }
    record("resize " + sizes(), "ok");
  }

  private void shutdown() {
    pool.shutdown();
    record("shutdown", "ok");
  }

  private void shutdownNow() {
    StringBuilder answer = new StringBuilder("drained");
    for (Runnable drained : pool.shutdownNow()) {
      Task task = (Task) drained;
      task.phase = Phase.CANCELLED;
      answer.append(' ').append(task.id);
    }
    record("shutdown_now", answer.toString());
  }

  private String sizes() {
    return pool.getCorePoolSize() + " " + pool.getMaximumPoolSize();
  }

  private List<Task> tasksIn(Phase phase) {
    return tasks.stream().filter(task -> task.phase == phase).collect(Collectors.toCollection(ArrayList::new));
  }

  private void record(String command, String answer) {
    settle();
    StringBuilder phases = new StringBuilder();
    tasks.forEach(task -> phases.append(task.phase.letter));
    String state = pool.isTerminated() ? "terminated" : pool.isShutdown() ? "stopping" : "running";
    out.println(command + " | " + answer + " | " + state + " threads=" + pool.getPoolSize() + " largest="
        + pool.getLargestPoolSize() + " queued=" + pool.getQueue().size() + " tasks=" + phases);
  }

  private void settle() {
    long start = System.nanoTime();
    while (!isSettled()) {
      if (System.nanoTime() - start > HANG_NANOS) {
        throw new IllegalStateException("the pool of seed " + seed + " never settled");
      }
      LockSupport.parkNanos(20_000);
    }
  }

  /** Whether no worker will do anything before the next command. Each test leans on those before it. */
  private boolean isSettled() {
    List<Task> running = tasksIn(Phase.RUNNING);
    if (running.stream().anyMatch(task -> task.released)) {
      return false;
    }
    int queued = tasksIn(Phase.QUEUED).size();
    workers.removeIf(worker -> worker.getState() == Thread.State.TERMINATED);
    List<Thread> idle = new ArrayList<>(workers);
    running.forEach(task -> idle.remove(task.thread));
    if (!idle.stream().allMatch(Recorder::waitsForWork)) {
      return false;
    }
    // A thread that has been woken looks parked for a while yet, so rule out every reason to wake one.
    boolean owesWork = queued != pool.getQueue().size() || running.size() != tasksIn(Phase.RUNNING).size();
    boolean mustMove = queued > 0 || pool.isShutdown() || workers.size() > pool.getMaximumPoolSize();
    return !owesWork && (idle.isEmpty() || !mustMove) && workers.size() == pool.getPoolSize();
  }

  private static boolean waitsForWork(Thread worker) {
    if (worker.isInterrupted()) {
      return false;
    }
    Object blocker = LockSupport.getBlocker(worker);
    Thread.State state = worker.getState();
    // Parked in the queue, as opposed to at a gate or on one of the pool's locks.
    return blocker != null && !blocker.getClass().getName().endsWith("Sync")
        && (state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING);
  }
}
