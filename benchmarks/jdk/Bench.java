import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** {@code java Bench jdk|forkjoin WORKLOAD NAME=NUMBER...} prints the METRIC VALUE lines of its last pass. */
final class Bench {
  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          error.printStackTrace();
          System.exit(1);
        });
    Params params = new Params(List.of(arguments).subList(2, arguments.length));
    ExecutorService pool = Pools.create(arguments[0], arguments[1], params);
    Family.Step pass = passOf(arguments[1], pool, params);
    for (int index = 0; index < params.get("passes"); index++) {
      System.gc();
      pass.run();
    }
    pool.shutdown();
    Family.require(pool.awaitTermination(1, TimeUnit.MINUTES), "the pool did not terminate");
    Marks.require(0);
    Family.FIGURES.forEach((metric, value) -> System.out.println(metric + " " + value));
  }

  private static Family.Step passOf(String workload, ExecutorService pool, Params params) {
    Throughput throughput = new Throughput(pool, params);
    return switch (workload) {
      case "flood", "bounded", "priority" -> () -> throughput.flood(1);
      case "hooks" -> () -> throughput.flood(3);
      case "args-16" -> () -> throughput.arguments(16);
      case "args-48" -> () -> throughput.arguments(48);
      case "args-256" -> () -> throughput.arguments(256);
      case "on-done" -> throughput::onDone;
      case "work" -> throughput::work;
      case "sleeping" -> throughput::sleeping;
      case "reconfigure" -> throughput::floodWhileResizing;
      case "bursts", "cached" -> throughput::bursts;
      case "priority-backlog" -> throughput::backlog;
      case "queue-memory" -> throughput::queueMemory;
      case "futures" -> new Futures(pool, params)::futures;
      case "group" -> new Futures(pool, params)::group;
      case "completion" -> new Futures(pool, params)::completion;
      case "cancel" -> new Futures(pool, params)::cancel;
      case "tree" -> new Spawning(pool, params)::tree;
      case "lopsided-tree" -> new Spawning(pool, params)::lopsidedTree;
      case "chains" -> new Spawning(pool, params)::chains;
      case "fib" -> new ForkJoin(pool, params)::fib;
      case "quicksort" -> new ForkJoin(pool, params)::quicksort;
      case "tree-sum" -> new ForkJoin(pool, params)::treeSum;
      case "round-trip" -> new Latency(pool, params)::roundTrip;
      case "round-trip-future" -> new Latency(pool, params)::roundTripFuture;
      case "trickle" -> new Latency(pool, params)::trickle;
      case "submit-latency" -> new Latency(pool, params)::submitLatency;
      case "timers-cancel" -> new Timers(pool, params)::cancel;
      case "timers-push-back" -> new Timers(pool, params)::pushBack;
      case "timers-fire" -> new Timers(pool, params)::fire;
      case "timers-late" -> new Timers(pool, params)::late;
      case "timer-memory" -> new Timers(pool, params)::memory;
      default -> throw new IllegalArgumentException("unknown workload: " + workload);
    };
  }
}
