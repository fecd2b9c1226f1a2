/* Calls into Go, and survives a runtime.Goexit there.
 *
 * Goexit cannot be stopped, and the Go runtime discards the C frames that it passes without running their cleanups.
 * libpool would believe for ever that the task was running. It does expect a pthread_exit, which is a forced unwind, so
 * the last deferred function of an exiting upcall gives it one. The thread's C stack is then, outermost first:
 *
 *   A  the cgo call that entered libpool      B  libpool      C  lpgo_upcall
 *   D  the runtime's frames for the callback and for the deferred cgo call, and lpgo_unwind_callers
 *
 * No unwinder can cross the runtime's frames, so it has to start at C, and it stops by itself at A. The cleanups in B
 * overwrite D, which the runtime still needs. Hence:
 *
 *   1. copy D to the heap and jump to C;
 *   2. unwind C and B, whose cleanups may make further upcalls;
 *   3. copy D back and jump into it.
 *
 * The runtime sees an ordinary cgo call that called back and returned, and goes on with the Goexit. */
#include <alloca.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "bridge.h"

void lpgoDispatch(lpgo_upcall_t* call); /* exported by dispatch.go */

/* Keeps a frame whole and in its place, since its address marks a depth in the stack. */
#define OWN_FRAME __attribute__((noinline))

typedef struct {
  struct _Unwind_Exception exception;
  sigjmp_buf resume; /* in D */
  char* address;     /* D's lowest byte */
  size_t size;
  char bytes[];
} saved_frames_t;

typedef struct upcall_frame {
  lpgo_upcall_t call;
  struct upcall_frame* outer;
  saved_frames_t* volatile saved; /* written between sigsetjmp and siglongjmp */
  sigjmp_buf unwind_from;
} upcall_frame_t;

static __thread upcall_frame_t* innermost;

/* An address below the whole of the caller's frame. */
static OWN_FRAME char* below_caller(void) { return __builtin_frame_address(0); }

static OWN_FRAME _Noreturn void restore_and_resume(saved_frames_t* saved, volatile char* padding) {
  *padding = 0; /* or the compiler would drop the alloca */
  memcpy(saved->address, saved->bytes, saved->size);
  siglongjmp(saved->resume, 1);
}

static _Unwind_Reason_Code resume_at_end_of_stack(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                                  struct _Unwind_Exception* exception, struct _Unwind_Context* context,
                                                  void* argument) {
  (void)version, (void)kind, (void)exception, (void)context;
  if (!(actions & _UA_END_OF_STACK)) return _URC_NO_REASON;
  saved_frames_t* saved = argument;
  char* here = __builtin_frame_address(0);
  /* The copy must be made from below D, or it would overwrite its own frame. */
  restore_and_resume(saved, alloca(here > saved->address ? (size_t)(here - saved->address) : 1));
}

OWN_FRAME void lpgo_unwind_callers(void) {
  upcall_frame_t* frame = innermost;
  char* lowest = below_caller();
  size_t size = (size_t)((char*)frame - lowest);
  saved_frames_t* volatile saved = calloc(1, sizeof(saved_frames_t) + size);
  if (saved == NULL) abort(); /* as Go does when memory runs out */
  saved->address = lowest;
  saved->size = size;
  if (sigsetjmp(saved->resume, 0) == 0) {
    memcpy(saved->bytes, lowest, size);
    frame->saved = saved;
    siglongjmp(frame->unwind_from, 1);
  }
  free(saved);
}

uintptr_t lpgo_upcall(lpgo_event_t event, void* handle, uintptr_t first, uintptr_t second) {
  upcall_frame_t frame;
  frame.call = (lpgo_upcall_t){.event = event, .handle = (uintptr_t)handle, .first = first, .second = second};
  frame.outer = innermost;
  innermost = &frame;
  if (sigsetjmp(frame.unwind_from, 0) != 0) {
    innermost = frame.outer;
    _Unwind_ForcedUnwind(&frame.saved->exception, resume_at_end_of_stack, frame.saved);
    abort(); /* it returns only if the unwind tables are corrupt */
  }
  lpgoDispatch(&frame.call);
  innermost = frame.outer;
  return frame.call.answer;
}

bool lpgo_inside_any_pool(void) { return innermost != NULL || libpool_current() != NULL; }

bool lpgo_inside_upcall_of(uintptr_t pool_id) {
  for (const upcall_frame_t* frame = innermost; frame != NULL; frame = frame->outer) {
    if (frame->call.pool_id == pool_id) return true;
  }
  return false;
}
