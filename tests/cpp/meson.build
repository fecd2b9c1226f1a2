# storage_test.cpp defines operator new, and so does this part of Clang's ThreadSanitizer.
own_operator_new = []
if get_option('b_sanitize') == 'thread' and meson.get_compiler('cpp').get_id() == 'clang'
  own_operator_new = ['-fno-sanitize-link-c++-runtime']
endif

# Built as C++17, the oldest standard that libpool.hpp supports.
test('cpp', executable('cpp_test',
  'callables_test.cpp', 'interrupts_test.cpp', 'join_test.cpp', 'pools_test.cpp', 'results_test.cpp',
  'storage_test.cpp',
  dependencies: [libpool_dep, threads_dep, catch2_main_dep],
  link_args: own_operator_new,
  override_options: ['cpp_std=c++17'],
), timeout: 300)
