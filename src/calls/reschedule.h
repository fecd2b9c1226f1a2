// Moving the time at which a delayed task falls due. Its pool may be gone.
#pragma once

#include "task/task_record.h"

namespace libpool {

libpool_status_t reschedule(TaskRecord& record, os::Nanos delay);
os::Nanos timeUntilDue(TaskRecord& record);

}  // namespace libpool
