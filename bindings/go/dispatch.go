package libpool

/*
#cgo pkg-config: libpool
#cgo CFLAGS: -fexceptions -D_GNU_SOURCE
#include "bridge.h"
*/
import "C"

import "unsafe"

// lpgoDispatch receives every callback from libpool.
//
//export lpgoDispatch
func lpgoDispatch(call *C.lpgo_upcall_t) {
	returned := false
	defer func() {
		if !returned { // Users' panics are recovered further in, so this is a Goexit.
			C.lpgo_unwind_callers()
		}
	}()
	call.answer = dispatch(call)
	returned = true
}

func dispatch(call *C.lpgo_upcall_t) C.uintptr_t {
	h := handle(call.handle)
	pool, value := handles.get(h)
	call.pool_id = pool.id()
	switch call.event {
	case C.LPGO_RUN_FUNC:
		return pool.runFunc(h, value.(func()))
	case C.LPGO_DROP_FUNC:
		handles.release(h)
	case C.LPGO_RECLAIM_FUNC:
		value.(*reclaimed).add(handle(call.first))
	case C.LPGO_RUN_TASK:
		return failure(value.(*task).run())
	case C.LPGO_INTERRUPT_TASK:
		value.(*task).ctx.cancel()
	case C.LPGO_END_TASK:
		handles.release(h)
		return C.uintptr_t(uintptr(unsafe.Pointer(value.(*task).end(C.libpool_status_t(call.first)))))
	case C.LPGO_RUN_RANGE:
		return failure(value.(*loop).run(int(call.first), int(call.second)))
	case C.LPGO_SPAWN_THREAD:
		return failure(spawnThread(call.first))
	case C.LPGO_WORKER_START:
		callHook("OnWorkerStart", pool.hooks.OnWorkerStart)
	case C.LPGO_WORKER_EXIT:
		callHook("OnWorkerExit", pool.hooks.OnWorkerExit)
	case C.LPGO_FULL:
		return C.uintptr_t(pool.hooks.choosePolicy())
	case C.LPGO_TERMINATED:
		pool.terminated.Store(true)
		callHook("OnTerminated", pool.hooks.OnTerminated)
	}
	return 0
}

func failure(err error) C.uintptr_t {
	if err != nil {
		return C.LPGO_FAILED
	}
	return 0
}

// insideAnyPool reports whether the caller is a task or a hook, and so holds a thread whatever it does.
func insideAnyPool() bool { return bool(C.lpgo_inside_any_pool()) }

// calledFromInside reports whether the caller is a task or a hook of this pool.
func (p *Pool) calledFromInside() bool {
	if C.lpgo_inside_upcall_of(p.id()) {
		return true
	}
	// A C task has called Go. But once this pool has terminated, its address may be a newer pool's.
	return !p.borrowed && C.libpool_current() == p.c && !p.terminated.Load()
}

// id is only ever compared.
func (p *Pool) id() C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(p))) }
