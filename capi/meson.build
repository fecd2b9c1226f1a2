capi_sources = files('libpool.cpp')
version_script = meson.current_source_dir() / 'libpool.map'

# nodelete: nobody joins the last thread of a pool that destroys itself, so its code must stay mapped.
shared_link_args = ['-Wl,--version-script=' + version_script, '-Wl,-z,nodelete']
if get_option('private_runtime')
  shared_link_args += ['-static-libstdc++']
endif

libpool = both_libraries('pool', capi_sources, core_sources, system_sources,
  include_directories: [public_include, core_include],
  dependencies: [abseil_headers_dep, threads_dep],
  override_options: ['cpp_std=c++20'],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: shared_link_args,
  link_depends: version_script,
  pic: true,
  version: meson.project_version(),
  soversion: '0',
  install: true,
)

libpool_dep = declare_dependency(link_with: libpool.get_shared_lib(), include_directories: public_include)
libpool_static_dep = declare_dependency(link_with: libpool.get_static_lib(), include_directories: public_include,
  dependencies: threads_dep)
meson.override_dependency('libpool', libpool_dep)

install_headers('../include/libpool.h')
import('pkgconfig').generate(
  name: 'libpool',
  description: 'A thread pool with the features of Java\'s ThreadPoolExecutor, behind a C ABI',
  libraries: ['-L${libdir}', '-lpool'],
  libraries_private: ['-lstdc++', '-pthread'],
)
