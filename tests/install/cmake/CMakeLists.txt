cmake_minimum_required(VERSION 3.16)
project(app C)

foreach(unsuitable 0.99 99)
  find_package(libpool ${unsuitable} QUIET)
  if(libpool_FOUND)
    message(FATAL_ERROR "libpool ${libpool_VERSION} was accepted as version ${unsuitable}")
  endif()
endforeach()

# A project that was written for an earlier release still finds this one.
find_package(libpool 0.1 REQUIRED)
find_package(libpool 0.2 REQUIRED)

add_executable(shared main.c)
target_link_libraries(shared PRIVATE libpool::libpool)

add_executable(static main.c)
target_link_libraries(static PRIVATE libpool::static)
