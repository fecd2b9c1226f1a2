package libpool

import (
	"context"
	"time"
)

// A Future is the outcome of a task. It is safe for concurrent use, needs no closing and may outlive its pool.
type Future[T any] struct {
	task      task
	fn        func(context.Context) (T, error)
	collector *Collector[T] // may be nil

	done  latch
	value T     // final once done is open
	err   error // likewise
}

// Submit has the pool run fn, and returns its future. If it returns an error, fn will not run.
//
// When ctx ends, a blocked Submit returns, a waiting task is cancelled and a running one is interrupted. The context
// that fn receives is derived from ctx, and is also cancelled by an interrupt and when the task ends.
func Submit[T any](ctx context.Context, pool *Pool, fn func(context.Context) (T, error)) (*Future[T], error) {
	return SubmitWith(ctx, pool, TaskOptions{}, fn)
}

// SubmitWith is [Submit] with a delay, a period, a priority or a policy for this task.
func SubmitWith[T any](
	ctx context.Context, pool *Pool, options TaskOptions, fn func(context.Context) (T, error),
) (*Future[T], error) {
	if fn == nil {
		return nil, errNilFunc
	}
	f := &Future[T]{fn: fn}
	if err := f.task.submit(ctx, pool, &options, nil, f); err != nil {
		return nil, err
	}
	f.task.watchContext()
	return f, nil
}

// Get waits for the task and returns what its function returned. If the task ended in another way, the error matches
// [ErrAborted], [ErrCancelled], [ErrDiscarded] or [ErrNoThread]. If ctx ends first, Get returns ctx's error and leaves
// the task alone.
//
// Tasks can wait for their subtasks in a pool of any size: inside a task, Get runs the awaited task itself if that is
// still queued in the same pool, and returns [ErrDeadlock] if it is the caller. For this, ctx must be the one given to
// Submit or one that never ends, and Get then returns only when the task has ended.
func (f *Future[T]) Get(ctx context.Context) (T, error) {
	if !f.done.isOpen() {
		if err := f.wait(ctx); err != nil {
			var zero T
			return zero, err
		}
	}
	return f.value, f.err
}

func (f *Future[T]) wait(ctx context.Context) error {
	if !mayWaitInC(ctx, f.task.ctx.parent) {
		return f.done.wait(ctx)
	}
	if err := f.task.help(); err != nil {
		return err
	}
	return f.done.wait(context.Background()) // The task has ended, and its outcome is on its way.
}

// Done returns a channel that is closed when the task has ended. Its worker becomes free an instant later, so a pool
// with no room to queue may still refuse the very next submit.
func (f *Future[T]) Done() <-chan struct{} { return f.done.channel() }

// Cancel ends a waiting task with [ErrCancelled] and returns true. Otherwise it returns false; a running task then has
// its context cancelled, and ends when its function returns.
func (f *Future[T]) Cancel() bool { return f.task.cancel(true) }

// Stop is [Future.Cancel] without the interrupt: a run in progress finishes undisturbed, and is the last.
func (f *Future[T]) Stop() bool { return f.task.cancel(false) }

// Reschedule makes a task that is not yet due fall due after delay, whether that is earlier or later; 0 or less means
// now. A periodic task's later runs move with it. It returns [ErrTooLate] if the task is due, running or ended, and
// [ErrShutDown] if it is still waiting in a pool that has been shut down.
func (f *Future[T]) Reschedule(delay time.Duration) error { return f.task.reschedule(delay) }

// Delay returns the time until the task falls due, or 0 if it is not waiting to.
func (f *Future[T]) Delay() time.Duration { return f.task.delay() }

func (f *Future[T]) call(ctx context.Context) (err error) {
	f.value, err = f.fn(ctx)
	return err
}

func (f *Future[T]) ended(err error) {
	f.fn, f.err = nil, err
	f.done.open()
	if f.collector != nil {
		f.collector.collect(f)
	}
}
