# Each example is also a test, so that what users copy keeps working.
subdir('python')

subdir('plugin')
