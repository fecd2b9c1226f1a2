// Takes the place of src/os/poison.h, so that the use of a freed task record is caught like that of a freed block.
#pragma once

#include <cstddef>

namespace libpool::os {

void setPoisoned(void* memory, std::size_t bytes, bool poisoned);

}  // namespace libpool::os
