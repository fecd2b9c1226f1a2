// The C++ memory model, over the arena. Vector clocks track happens-before. Two accesses that it does not order are a
// race unless both are reads or both atomic, and an atomic load may return an older value wherever the standard
// allows. Stores reach each atomic in the order that they ran, so load buffering is not modelled.
#pragma once

#include <cstddef>
#include <cstdint>

#include "machine/access.h"
#include "machine/machine.h"

namespace sim::model {

void reset(std::uint64_t seed);

// All that `from` has done so far happens before all that `to` does from now on.
void order(ThreadId from, ThreadId to);

// Time has passed: no load returns a value that has been overwritten by now. This orders no plain access.
void propagateStores();

// The kernel's look at a futex word: the newest value, with no ordering.
std::uint64_t loadNewest(Cell cell);

// Freeing conflicts with every access to the block.
void checkFree(const void* block, std::size_t bytes, const void* code);

}  // namespace sim::model
