#pragma once

#include "executor/executor.h"

namespace libpool {

using LoopBody = int (*)(void* argument, std::size_t begin, std::size_t end);

libpool_status_t parallelFor(Executor& pool, std::size_t count, std::size_t grain, LoopBody body, void* argument);

}  // namespace libpool
