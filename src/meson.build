core_include = include_directories('.')

# Only header-only parts of Abseil are used: its libraries are not safe to unload with a plugin.
abseil_headers_dep = dependency('absl_base', include_type: 'system').partial_dependency(
  compile_args: true, includes: true)

# The primitives of os/system.h, which the simulator in tests/ replaces.
system_sources = files('os/system.cpp')

core_sources = files(
  'os/cgroup.cpp',
  'os/cpu_count.cpp',
)
