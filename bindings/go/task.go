package libpool

// #include "bridge.h"
import "C"

import (
	"context"
	"sync"
	"time"
)

// A Repeat says when a periodic task runs next. Its runs never overlap.
type Repeat uint32

// The ways to repeat.
const (
	FixedRate  Repeat = C.LIBPOOL_REPEAT_FIXED_RATE  // on the period's grid; missed runs collapse into one
	FixedDelay Repeat = C.LIBPOOL_REPEAT_FIXED_DELAY // one period after the last run ended
	CatchUp    Repeat = C.LIBPOOL_REPEAT_CATCH_UP    // on the grid; every missed run is made
)

// TaskOptions describe one task. The zero value runs it once, as soon as a worker is free. For a time limit, submit
// it under a context with a deadline.
type TaskOptions struct {
	// A task with a Delay or a Period is never refused for a full pool. A periodic task runs until it returns an
	// error, panics or is cancelled.
	Delay  time.Duration
	Period time.Duration
	Repeat Repeat

	Priority     int32         // higher first; needs a PriorityQueue
	WhenFull     Policy        // overrides the pool's policy and its OnFull hook
	BlockTimeout time.Duration // how long Block waits before ErrTimeout; 0: no limit
	NeverInline  bool          // only a worker may run it, never its submitter or a waiter
}

func (o *TaskOptions) toC() C.lpgo_task_options_t {
	return C.lpgo_task_options_t{
		delay_ns:         C.int64_t(o.Delay),
		period_ns:        C.int64_t(o.Period),
		repeat:           C.uint32_t(o.Repeat),
		priority:         C.int32_t(o.Priority),
		when_full:        C.uint32_t(o.WhenFull),
		block_timeout_ns: C.int64_t(o.BlockTimeout),
		flags:            flagIf[C.uint32_t](o.NeverInline, C.LIBPOOL_TASK_NEVER_INLINE),
	}
}

func (o *TaskOptions) mayBlock(p *Pool) bool {
	blocks := o.WhenFull == Block || o.WhenFull == DefaultPolicy && p.policy() == Block
	return blocks && o.Delay <= 0 && o.Period == 0
}

// A job is what a task does, and who hears of its end.
type job interface {
	call(ctx context.Context) error
	ended(err error)
}

// A task is the Go side of a C task that has a context and an outcome.
//
// A refused task is forgotten. An accepted one has run called any number of times, never at once, and then end
// exactly once, possibly before submit returns. It holds its handle and a reference to its C future until then.
type task struct {
	pool *Pool
	job  job
	ctx  taskContext
	err  error // from the last run; libpool orders run before end

	failed bool // set by end: it ended in an error, and not by a cancellation or a discard

	mu           sync.Mutex
	future       *C.libpool_future_t // written by C before the task can start, then guarded by mu; nil once ended
	stopWatching func() bool         // guarded by mu
}

// submit offers the task to the pool. The group may be nil; the caller must be holding it otherwise.
func (t *task) submit(ctx context.Context, p *Pool, options *TaskOptions, group *Group, job job) error {
	if ctx.Err() != nil {
		return cancelledUnder(ctx)
	}
	t.pool, t.job, t.ctx.parent = p, job, ctx
	spec := options.toC()
	if options.mayBlock(p) {
		if group == nil && ctx.Done() != nil { // Only a group's cancel can end a wait in C.
			group = NewGroup(ctx)
			if err := group.hold(); err != nil {
				return err
			}
			defer group.letGo()
		}
		if !insideAnyPool() {
			taken, err := p.takeSubmitTurn(ctx, group, &spec)
			if err != nil {
				return err
			}
			if taken {
				defer p.submitTurn.end()
			}
		}
	}
	var cGroup *C.libpool_group_t
	if group != nil {
		cGroup = group.c
	}
	return p.call(func() error { return t.submitToC(spec, cGroup) })
}

// takeSubmitTurn takes its time out of spec's block timeout. If that runs out, the submit goes ahead without the turn
// and with no time to wait, so that libpool gives the answer and counts it.
func (p *Pool) takeSubmitTurn(ctx context.Context, group *Group, spec *C.lpgo_task_options_t) (taken bool, err error) {
	select {
	case p.submitTurn <- struct{}{}:
		return true, nil
	default:
	}
	var groupCancelled <-chan struct{}
	if group != nil {
		groupCancelled = group.cancelled
	}
	var timedOut <-chan time.Time
	if timeout := time.Duration(spec.block_timeout_ns); timeout < 0 {
		return false, nil // libpool refuses it at once.
	} else if timeout > 0 {
		timer := time.NewTimer(timeout)
		defer timer.Stop()
		timedOut = timer.C
		defer func(start time.Time) {
			if spec.block_timeout_ns -= C.int64_t(time.Since(start)); spec.block_timeout_ns < 1 {
				spec.block_timeout_ns = 1
			}
		}(time.Now())
	}
	select {
	case p.submitTurn <- struct{}{}:
		return true, nil
	case <-timedOut:
		return false, nil
	case <-groupCancelled:
		return false, cancelledUnder(ctx)
	}
}

func (t *task) submitToC(spec C.lpgo_task_options_t, group *C.libpool_group_t) error {
	h := handles.put(t.pool, t)
	status := C.lpgo_submit(t.pool.c, spec, group, C.uintptr_t(h), &t.future)
	if status == C.LIBPOOL_OK {
		return nil
	}
	handles.release(h)
	if status == C.LIBPOOL_CANCELLED {
		return cancelledUnder(t.ctx.parent)
	}
	return Error(status)
}

// watchContext has the end of the submitter's context cancel the task.
func (t *task) watchContext() {
	if t.ctx.parent.Done() == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.future != nil {
		t.stopWatching = afterFunc(t.ctx.parent, func() { t.cancel(true) })
	}
}

// A context's watcher is asynchronous, so run looks at the context itself: before, so as not to start the job, and
// after, so that libpool counts the task as cancelled and not as failed.
func (t *task) run() error {
	if t.err = t.ctx.parent.Err(); t.err == nil {
		t.err = t.pool.guard(t.callJob)
	}
	if t.err != nil && t.ctx.parent.Err() != nil {
		t.cancel(true)
	}
	return t.err
}

func (t *task) callJob() error {
	return t.pool.hooks.runTask(func() error { return t.job.call(&t.ctx) })
}

// end returns its reference to the C future, which the caller in C can release without a cgo call.
func (t *task) end(outcome C.libpool_status_t) *C.libpool_future_t {
	t.mu.Lock()
	future, stopWatching := t.future, t.stopWatching
	t.future, t.stopWatching = nil, nil
	t.mu.Unlock()
	if stopWatching != nil {
		stopWatching()
	}
	t.ctx.cancel()
	t.failed = t.panicked() || outcome == C.LIBPOOL_FAILED || outcome == C.LIBPOOL_ABORTED ||
		outcome == C.LIBPOOL_NO_THREAD
	t.job.ended(t.outcomeError(outcome))
	return future
}

func (t *task) panicked() bool {
	_, panicked := t.err.(*PanicError)
	return panicked
}

func (t *task) outcomeError(outcome C.libpool_status_t) error {
	switch {
	case outcome == C.LIBPOOL_FAILED || t.panicked():
		return t.err
	case outcome != C.LIBPOOL_CANCELLED:
		return statusError(outcome)
	case t.err != nil:
		return cancelledError{t.err}
	default:
		return cancelledUnder(t.ctx.parent)
	}
}

// withFuture lends the C future, unless the task has ended. The lock is not held, since use may end the task.
func (t *task) withFuture(use func(*C.libpool_future_t)) {
	t.mu.Lock()
	future := t.future
	if future != nil {
		C.libpool_future_retain(future)
		defer C.libpool_future_release(future)
	}
	t.mu.Unlock()
	if future != nil {
		use(future)
	}
}

func (t *task) cancel(interrupt bool) (prevented bool) {
	t.withFuture(func(future *C.libpool_future_t) {
		prevented = C.libpool_future_cancel(future, C.int(flagIf[uint32](interrupt, 1))) != 0
	})
	return prevented
}

func (t *task) reschedule(delay time.Duration) error {
	var err error = ErrTooLate // stands if the task has ended
	t.withFuture(func(future *C.libpool_future_t) {
		err = statusError(C.libpool_future_reschedule(future, C.int64_t(delay)))
	})
	return err
}

func (t *task) delay() (left time.Duration) {
	t.withFuture(func(future *C.libpool_future_t) { left = time.Duration(C.libpool_future_delay(future)) })
	return left
}

// help waits in C, running the task if it is still queued.
func (t *task) help() (err error) {
	t.withFuture(func(future *C.libpool_future_t) {
		err = waitInC(func() C.libpool_status_t { return C.libpool_future_get(future, C.LIBPOOL_FOREVER, nil) })
	})
	return err
}
