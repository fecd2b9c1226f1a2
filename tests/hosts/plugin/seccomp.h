/* Sandboxes that a host may put itself in. */
#pragma once

#include <stddef.h>

/* From here on, any of these system calls kills the process. Threads started later inherit the filter. */
void die_on_calls(const unsigned* numbers, size_t count);
