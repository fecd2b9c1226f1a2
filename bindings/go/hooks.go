package libpool

// #include "bridge.h"
import "C"

import "log"

// Hooks are optional functions that a pool calls, on many goroutines at once. They may use the pool. A panic in one
// is logged and ignored, except as noted.
//
// OnWorkerExit and OnTerminated can run on a goroutine that is exiting because its task called runtime.Goexit. They
// must not call it again. Nor may a hook call it on a thread that C created, as when C code submits to a full pool.
type Hooks struct {
	// OnWorkerStart and OnWorkerExit run on each worker's thread, before its first task and after its last. They are
	// the place to set up and free a C library's state for that thread.
	OnWorkerStart func()
	OnWorkerExit  func()

	// BeforeTask and AfterTask surround each run of a Go task, on its goroutine. AfterTask receives what the task
	// returned, a *PanicError, or ErrAborted after a Goexit. A panic in BeforeTask counts as the task's own.
	BeforeTask func()
	AfterTask  func(err error)

	// OnFull chooses the policy for a submit that finds the pool full and names none of its own. It runs on the
	// submitter's goroutine, and a panic in it rejects the task. To block, return DefaultPolicy in a pool whose
	// WhenFull is Block: returning Block gives ErrInvalid, because no context could end that wait.
	OnFull func() Policy

	// OnTerminated runs once, after shutdown, when the last task has ended.
	OnTerminated func()
}

// wanted says which hooks C must call; each costs a cgo callback.
func (h *Hooks) wanted() C.uint {
	return flagIf[C.uint](h.OnWorkerStart != nil, C.LPGO_HOOK_WORKER_START) |
		flagIf[C.uint](h.OnWorkerExit != nil, C.LPGO_HOOK_WORKER_EXIT) |
		flagIf[C.uint](h.OnFull != nil, C.LPGO_HOOK_FULL)
}

func callHook(name string, hook func()) {
	if hook == nil {
		return
	}
	if err := catchPanic(func() error { hook(); return nil }); err != nil {
		log.Printf("in the %s hook: %v", name, err)
	}
}

func (h *Hooks) choosePolicy() Policy {
	const notAPolicy = 1
	policy := Reject
	callHook("OnFull", func() { policy = h.OnFull() })
	if policy == Block {
		return notAPolicy
	}
	return policy
}

// runTask calls fn between the task hooks.
func (h *Hooks) runTask(fn func() error) (err error) {
	if h.AfterTask != nil {
		err = ErrAborted // stands if fn never returns
		defer callHook("AfterTask", func() { h.AfterTask(err) })
	}
	return catchPanic(func() error {
		if h.BeforeTask != nil {
			h.BeforeTask()
		}
		return fn()
	})
}
