# Each example is also a test, so that what users copy keeps working.
check_example = find_program('check.py')
foreach source : ['count_files.c', 'growth.c', 'epoll_service.c', 'retries.c', 'lambdas.cpp']
  name = source.split('.')[0]
  example = executable(name, source, dependencies: [libpool_dep, threads_dep], override_options: ['cpp_std=c++17'])
  test('example ' + name, check_example, args: example, suite: 'examples', timeout: 300)
endforeach
subdir('python')

subdir('plugin')
