project('libpool', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['buildtype=release', 'cpp_std=c++20', 'c_std=c11', 'warning_level=3'],
)

public_include = include_directories('include')
threads_dep = dependency('threads')

subdir('src')
subdir('capi')

foreach part : ['examples', 'tests', 'benchmarks']
  if get_option(part)
    subdir(part)
  endif
endforeach
