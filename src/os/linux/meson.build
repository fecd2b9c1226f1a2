# The simulator in tests/ has its own definitions of these.
system_sources = files('cgroup.cpp', 'checkers.cpp', 'cpu_count.cpp', 'system.cpp', 'thread.cpp')

# It runs these as they are.
simulated_system_sources = files('descriptors.cpp', 'process.cpp', 'thread_setup.cpp', 'thread_slot.cpp')
