core_include = include_directories('.')

# Only header-only parts of Abseil are used: its libraries are not safe to unload with a plugin.
abseil_headers_dep = dependency('absl_base', include_type: 'system', required: false).partial_dependency(
  compile_args: true, includes: true)
assert(cpp.has_header('absl/cleanup/cleanup.h', dependencies: abseil_headers_dep),
  'libpool needs Abseil\'s headers (Debian package libabsl-dev)')

subdir('os/linux')

core_sources = simulated_system_sources + files(
  'executor/admission.cpp',
  'executor/cancellation.cpp',
  'executor/capacity.cpp',
  'executor/idle.cpp',
  'executor/interrupts.cpp',
  'executor/options.cpp',
  'executor/parallel_for.cpp',
  'executor/running.cpp',
  'executor/termination.cpp',
  'executor/threads.cpp',
  'executor/timers.cpp',
  'executor/tuning.cpp',
  'executor/waits.cpp',
  'executor/when_full.cpp',
  'executor/workers.cpp',
  'os/blocks.cpp',
  'os/lock.cpp',
  'queue/fifo.cpp',
  'queue/priority_levels.cpp',
  'queue/task_queue.cpp',
  'queue/timer_heap.cpp',
  'task/frame.cpp',
  'task/group.cpp',
  'task/group_visit.cpp',
  'task/interrupt.cpp',
  'task/record_store.cpp',
  'task/task.cpp',
)
