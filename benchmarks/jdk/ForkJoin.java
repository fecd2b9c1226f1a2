import static java.lang.System.nanoTime;

import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;
import java.util.stream.IntStream;

/** As workloads/fork_join.h. */
@SuppressWarnings("serial") // No job is ever serialised.
final class ForkJoin extends Family {
  private Node root; // Every pass reads the same tree.

  ForkJoin(ExecutorService pool, Params params) {
    super(pool, params);
  }

  /** Its result is a primitive field, which spares it the boxing of a RecursiveTask. */
  private abstract static class Job extends RecursiveAction {
    long result;

    @Override
    protected abstract void compute();

    static void both(Job first, Job second) {
      second.fork();
      first.compute();
      second.join();
    }
  }

  private long timeJob(Job job, long units) {
    long start = nanoTime();
    ((ForkJoinPool) pool).submit(job).join();
    report("ns", nanoTime() - start, units);
    return job.result;
  }

  private static final class Fibonacci extends Job {
    private final int n;

    Fibonacci(int n) {
      this.n = n;
    }

    @Override
    protected void compute() {
      if (n < 2) {
        result = n;
        return;
      }
      Job first = new Fibonacci(n - 1);
      Job second = new Fibonacci(n - 2);
      both(first, second);
      result = first.result + second.result;
    }
  }

  void fib() {
    int n = 1;
    long expected = 1;
    long next = 1;
    for (; next <= tasks; n++) {
      next += expected;
      expected = next - expected;
    }
    require(timeJob(new Fibonacci(n), next - 1) == expected, "fib gave the wrong result");
  }

  private static final class Quicksort extends Job {
    private static final int LEAST_TO_FORK = 1000;
    private final int[] items;
    private final int begin;
    private final int end;

    Quicksort(int[] items, int begin, int end) {
      this.items = items;
      this.begin = begin;
      this.end = end;
    }

    @Override
    protected void compute() {
      sort(items, begin, end);
    }

    private static void sort(int[] items, int begin, int end) {
      if (end - begin < 2) {
        return;
      }
      int middle = partition(items, begin, end);
      if (end - begin >= LEAST_TO_FORK) {
        both(new Quicksort(items, begin, middle), new Quicksort(items, middle + 1, end));
      } else {
        sort(items, begin, middle);
        sort(items, middle + 1, end);
      }
    }

    private static int partition(int[] items, int begin, int end) {
      int pivot = items[end - 1];
      int smaller = begin;
      for (int index = begin; index < end; index++) {
        int item = items[index];
        items[index] = items[smaller];
        items[smaller] = item;
        smaller += (item - pivot) >>> 31; // 1 if item < pivot, since neither is negative
      }
      return smaller;
    }
  }

  void quicksort() {
    int[] sorted = IntStream.range(0, tasks).toArray();
    int[] items = sorted.clone();
    for (int index = 1; index < tasks; index++) {
      int other = Pools.scatter((long) index * index, index + 1);
      items[index] = items[other];
      items[other] = index;
    }
    timeJob(new Quicksort(items, 0, tasks), tasks);
    require(Arrays.equals(items, sorted), "quicksort gave the wrong result");
  }

  private record Node(long value, Node left, Node right) {}

  private static Node growTree(long first, int size) {
    if (size == 0) {
      return null;
    }
    return new Node(first, growTree(first + 1, size / 2), growTree(first + 1 + size / 2, (size - 1) / 2));
  }

  private static final class TreeSum extends Job {
    private final Node node;

    TreeSum(Node node) {
      this.node = node;
    }

    @Override
    protected void compute() {
      result = node.value;
      if (node.right != null) {
        Job first = new TreeSum(node.left);
        Job second = new TreeSum(node.right);
        both(first, second);
        result += first.result + second.result;
      } else if (node.left != null) {
        result += node.left.value;
      }
    }
  }

  void treeSum() {
    if (root == null) {
      root = growTree(1, tasks);
    }
    require(timeJob(new TreeSum(root), tasks) == sumUpTo(tasks), "the tree sum gave the wrong result");
  }
}
