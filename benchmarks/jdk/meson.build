programs += custom_target('bench-jdk',
  input: ['Bench.java', 'Marks.java', 'Params.java', 'Pools.java', 'Workloads.java'],
  output: 'Bench.class',
  command: [find_program('javac'), '-Xlint:all', '-Werror', '-d', '@OUTDIR@', '@INPUT@'],
  build_by_default: true,
)
