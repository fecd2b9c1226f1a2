stress = executable('stress', 'stress.cpp', dependencies: [support_dep, libpool_dep])
test('stress', stress, suite: 'stress', timeout: 300)
