# A parent that has no C++ of its own, and whose defaults differ from libpool's.
project('app', 'c', default_options: ['buildtype=plain', 'b_staticpic=false', 'c_std=c99', 'cpp_std=c++11'])

executable('shared', 'main.c', dependencies: dependency('libpool'))
executable('static', 'main.c', dependencies: dependency('libpool', static: true))
