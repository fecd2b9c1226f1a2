// Catch2 2 is header-only: its runner and main() are compiled here, once for all test executables.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
