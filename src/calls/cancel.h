// Cancelling a task or a group, whose pools may be gone.
#pragma once

#include "task/member_cursor.h"

namespace libpool {

// True if this call ended a waiting task.
bool cancel(TaskRecord& record, TaskRecord::Reason reason);
void cancel(Group& group, TaskRecord::Reason reason);

}  // namespace libpool
