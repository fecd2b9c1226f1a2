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
	return p.call(func() error {
		l := &loop{pool: p, ctx: ctx, body: body}
		h := handles.put(p, l)
		defer handles.release(h)
		status := C.lpgo_parallel_for(p.c, C.size_t(count), C.size_t(grain), C.uintptr_t(h))
		if status == C.LIBPOOL_FAILED {
			return l.firstErr
		}
		return statusError(status)
	})
}

type loop struct {
	pool *Pool
	ctx  context.Context
	body func(begin, end int) error

	fail     sync.Once
	firstErr error // written under fail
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
