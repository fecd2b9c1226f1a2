// The fast paths are a few nanoseconds long, so what is inlined into them is not left to the compiler's budget.
#pragma once

// Inlines every call, and every call in those, up to the next function with either mark.
#define LIBPOOL_FAST_PATH [[gnu::flatten, gnu::noinline]]
#define LIBPOOL_SLOW_PATH [[gnu::noinline]]
