programs += custom_target('bench-jdk',
  input: [
    'Bench.java', 'Family.java', 'ForkJoin.java', 'Futures.java', 'Latency.java', 'Marks.java', 'Params.java',
    'Pools.java', 'Spawning.java', 'Throughput.java', 'Timers.java',
  ],
  output: 'Bench.class',
  command: [find_program('javac'), '-Xlint:all', '-Werror', '-d', '@OUTDIR@', '@INPUT@'],
  build_by_default: true,
)
