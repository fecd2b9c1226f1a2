import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** {@code java Bench jdk|forkjoin WORKLOAD NAME=NUMBER...} prints the METRIC VALUE lines of its third pass. */
final class Bench {
  private static final int PASSES = 3;

  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          error.printStackTrace();
          System.exit(1);
        });
    Params params = new Params(List.of(arguments).subList(2, arguments.length));
    Map<String, Double> metrics = Map.of();
    for (int pass = 0; pass < PASSES; pass++) {
      System.gc();
      ExecutorService pool = Pools.create(arguments[0], arguments[1], params);
      metrics = new Workloads(pool, params).run(arguments[1]);
      pool.shutdown();
      if (!pool.awaitTermination(1, TimeUnit.MINUTES)) {
        throw new IllegalStateException("the pool did not terminate");
      }
      Marks.require(0);
    }
    metrics.forEach((metric, value) -> System.out.println(metric + " " + value));
  }
}
