import static java.lang.System.nanoTime;

import java.util.concurrent.ExecutorService;
import java.util.function.IntConsumer;

/** As workloads/spawning.h. */
final class Spawning extends Family {
  Spawning(ExecutorService pool, Params params) {
    super(pool, params);
  }

  void tree() {
    run(this::spawnTreeNode, 1);
  }

  void lopsidedTree() {
    run(this::spawnDirectory, 1);
  }

  void chains() {
    run(this::spawnChainStep, params.get("chains"));
  }

  private void run(IntConsumer spawnRoot, int roots) {
    int size = Math.max(1, tasks / roots);
    long start = nanoTime();
    for (int index = 0; index < roots; index++) {
      spawnRoot.accept(size);
    }
    Marks.await((long) roots * size);
    report("ns", nanoTime() - start, (long) roots * size);
  }

  private void spawnTreeNode(int size) {
    if (size > 0) {
      pool.execute(
          () -> {
            spawnTreeNode(size / 2);
            spawnTreeNode((size - 1) / 2);
            Marks.mark();
          });
    }
  }

  private void spawnDirectory(int size) {
    pool.execute(
        () -> {
          for (int left = size - 1; left > 0; ) {
            int entry = Pools.scatter((long) left * size, 4) == 0 ? 1 + Pools.scatter(left, left) : 1;
            spawnDirectory(entry);
            left -= entry;
          }
          Marks.mark();
        });
  }

  private void spawnChainStep(int size) {
    if (size > 0) {
      pool.execute(
          () -> {
            spawnChainStep(size - 1);
            Marks.mark();
          });
    }
  }
}
