# The simulator in tests/ has its own definitions of these.
system_sources = files(
  'barrier.cpp',
  'cgroup.cpp',
  'checkers.cpp',
  'cpu_count.cpp',
  'other_threads.cpp',
  'stack.cpp',
  'static_tls.cpp',
  'system.cpp',
  'thread.cpp',
  'thread_settings.cpp',
  'thread_setup.cpp',
)

# It runs these as they are.
simulated_system_sources = files('descriptors.cpp', 'process.cpp', 'thread_slot.cpp')
