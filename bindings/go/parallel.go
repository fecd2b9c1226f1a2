package libpool

// #include "bridge.h"
import "C"

import (
	"context"
	"sync"
)

// ParallelFor calls body on disjoint ranges that cover [0, count), on the caller and on workers, and returns when no
// call is left running. grain is the length of a range; 0 lets the pool choose. It is never refused for a full pool,
// and neither task hooks nor [Stats] see it.
//
// No range starts after body has returned an error or panicked, or ctx has ended. The first such error is returned.
func (p *Pool) ParallelFor(ctx context.Context, count, grain int, body func(begin, end int) error) error {
	if body == nil {
		return errNilFunc
	}
	if count < 0 || grain < 0 {
		return invalidError("count and grain must not be negative")
	}
	l := &loop{pool: p, ctx: ctx, body: body}
	return l.drive(func(h C.uintptr_t) C.libpool_status_t {
		return C.lpgo_parallel_for(p.c, C.size_t(count), C.size_t(grain), h)
	})
}

// Join calls first and second, perhaps in parallel, and returns when both have. The caller runs first, while second is
// on offer to free workers; if none takes it, the caller runs it afterwards. Either half may call Join again, to any
// depth. On a full, serial or shut-down pool the caller runs both, and neither task hooks nor [Stats] see them.
//
// A half does not start once ctx has ended, but it does after the other has failed. Join returns the earliest error or
// [*PanicError], as [Pool.ParallelFor] does.
func (p *Pool) Join(ctx context.Context, first, second func() error) error {
	if first == nil || second == nil {
		return errNilFunc
	}
	halves := [...]func() error{first, second}
	l := &loop{pool: p, ctx: ctx, body: func(half, _ int) error { return halves[half]() }}
	return l.drive(func(h C.uintptr_t) C.libpool_status_t {
		status := C.lpgo_join(p.c, h)
		if status == C.LIBPOOL_NO_MEMORY { // The thread's stack cannot grow, but the goroutine's can.
			if failure(l.run(0, 1))|failure(l.run(1, 2)) != 0 {
				return C.LIBPOOL_FAILED
			}
			return C.LIBPOOL_OK
		}
		return status
	})
}

// A loop is the Go side of a ParallelFor, or of a Join, whose halves are the ranges [0, 1) and [1, 2).
type loop struct {
	pool *Pool
	ctx  context.Context
	body func(begin, end int) error

	fail     sync.Once
	firstErr error // written under fail
}

// drive lends the loop's handle to the C call that runs its ranges.
func (l *loop) drive(runRanges func(h C.uintptr_t) C.libpool_status_t) error {
	return l.pool.call(func() error {
		h := handles.put(l.pool, l)
		defer handles.release(h)
		status := runRanges(C.uintptr_t(h))
		if status == C.LIBPOOL_FAILED {
			return l.firstErr
		}
		return statusError(status)
	})
}

func (l *loop) run(begin, end int) error {
	err := l.ctx.Err()
	if err == nil {
		err = l.pool.guard(func() error {
			return catchPanic(func() error { return l.body(begin, end) })
		})
	}
	if err != nil {
		l.fail.Do(func() { l.firstErr = err })
	}
	return err
}
