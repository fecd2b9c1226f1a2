# The promises of libpool.h, checked through libpool.so. Each file's tests carry its topic as their tag.
topics = [
  'admission',
  'arguments',
  'batches',
  'blocking',
  'deadlines',
  'deep_inline',
  'deep_waits',
  'ending',
  'futures',
  'groups',
  'hooks',
  'idle',
  'interrupts',
  'loops',
  'memory',
  'nesting',
  'reentry',
  'scheduling',
  'thread_failures',
  'threads',
  'told',
  'tuning',
  'when_full',
  'worker_index',
]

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
  tag = '[@0@]'.format(topic)
  if topic == 'memory' and get_option('b_sanitize') not in ['none', '']
    # A sanitizer's report still fails it. Otherwise it has measured nothing, and 77 tells Meson that it was skipped.
    test(topic, find_program('sh'), args: ['-c', '"$0" "$1" && exit 77', contract_test, tag], suite: 'contract',
      timeout: 300)
  else
    test(topic, contract_test, args: tag, suite: 'contract', timeout: 300)
  endif
endforeach
