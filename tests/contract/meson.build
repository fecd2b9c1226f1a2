# The promises of libpool.h, checked through libpool.so. Each file's tests carry its topic as their tag.
topics = ['admission', 'arguments', 'callbacks', 'cost', 'ending', 'futures', 'nesting', 'scheduling']

sources = files('heap.cpp', 'rig.cpp')
foreach topic : topics
  sources += files(topic + '_test.cpp')
endforeach

contract_test = executable('contract_test', sources,
  # Tests name only the fields of a task or of options that matter to them.
  cpp_args: '-Wno-missing-field-initializers',
  dependencies: [catch2_main_dep, libpool_dep, dependency('dl')],
  override_options: ['optimization=0'],
)

foreach topic : topics
  test(topic, contract_test, args: '[@0@]'.format(topic), suite: 'contract', timeout: 300)
endforeach
