# Built as C++17, the oldest standard that libpool.hpp supports.
test('cpp', executable('cpp_test',
  'callables_test.cpp', 'interrupts_test.cpp', 'join_test.cpp', 'pools_test.cpp', 'results_test.cpp',
  'storage_test.cpp',
  dependencies: [libpool_dep, threads_dep, catch2_main_dep],
  override_options: ['cpp_std=c++17'],
), timeout: 300)
