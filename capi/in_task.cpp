// What a task can ask about itself.
#include "handles.h"

using namespace libpool;
using namespace libpool::capi;

libpool_t* libpool_current(void) {
  Frame* frame = Frame::runningTask();
  return frame != nullptr ? wrap(&frame->pool) : nullptr;
}

int32_t libpool_worker_index(void) { return Frame::workerIndex(); }

int libpool_interrupted(void) { return Executor::interrupted() ? 1 : 0; }

int libpool_told_of_interrupt(void) { return Executor::toldOfInterrupt() ? 1 : 0; }

libpool_status_t libpool_sleep(int64_t duration_ns) { return Executor::sleep(duration_ns); }

libpool_status_t libpool_on_interrupt(libpool_run_fn wake, void* arg) { return Executor::onInterrupt({wake, arg}); }
