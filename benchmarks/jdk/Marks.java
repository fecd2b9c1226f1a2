import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/** Proof that tasks ran, as in harness/marks.h: each leaves a mark on its own thread's cache line. */
final class Marks {
  private static final int PADDING = 16;
  private static final int COUNT = PADDING;
  private static final int SINK = PADDING + 1;
  private static final long POLL_NANOS = 100_000;
  private static final long PATIENCE_NANOS = 60_000_000_000L;

  private static final Queue<AtomicLongArray> ALL = new ConcurrentLinkedQueue<>();
  private static final ThreadLocal<AtomicLongArray> OWN = ThreadLocal.withInitial(Marks::newTally);
  private static long accountedFor; // main thread only

  private Marks() {}

  static void mark() {
    mark(1);
  }

  static void mark(long count) {
    AtomicLongArray tally = OWN.get();
    tally.setRelease(COUNT, tally.getPlain(COUNT) + count);
  }

  /** The arithmetic of workloads/tasks.cpp, then a mark. */
  static void computeAndMark(int steps) {
    AtomicLongArray tally = OWN.get();
    long state = tally.getPlain(SINK) | 1;
    for (int step = 0; step < steps; step++) {
      state ^= state << 13;
      state ^= state >>> 7;
      state ^= state << 17;
    }
    tally.setPlain(SINK, state);
    mark();
  }

  /** Fails unless exactly this many marks were left since the last call of this or await. */
  static void require(long count) {
    long found = newMarks();
    if (found != count) {
      throw new IllegalStateException("tasks left " + found + " marks instead of " + count);
    }
    accountedFor += count;
  }

  static void await(long count) {
    long start = System.nanoTime();
    while (newMarks() < count && System.nanoTime() - start < PATIENCE_NANOS) {
      LockSupport.parkNanos(POLL_NANOS);
    }
    require(count);
  }

  private static AtomicLongArray newTally() {
    AtomicLongArray tally = new AtomicLongArray(2 * PADDING + 2);
    ALL.add(tally);
    return tally;
  }

  private static long newMarks() {
    long total = 0;
    for (AtomicLongArray tally : ALL) {
      total += tally.getAcquire(COUNT);
    }
    return total - accountedFor;
  }
}
