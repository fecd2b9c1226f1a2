package libpool

// #include "bridge.h"
import "C"

import "context"

// A turn lets one goroutine at a time block in C, where it holds a thread; the others wait for it in Go. Send to take
// the turn.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }
func (t turn) end() { <-t }

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// await returns nil once done is closed, even if ctx has ended too.
func await(ctx context.Context, done <-chan struct{}) error {
	if ctx.Done() == nil {
		<-done
		return nil
	}
	select {
	case <-done:
	case <-ctx.Done():
		if !isClosed(done) {
			return ctx.Err()
		}
	}
	return nil
}

// mayWaitInC reports whether a wait under ctx, for tasks submitted under tasksCtx, should be made in C, where libpool
// runs them if they are queued and detects deadlock. The caller must hold a thread anyway. And since nothing but the
// tasks' end stops that wait, ctx must be endless or must cancel them.
func mayWaitInC(ctx, tasksCtx context.Context) bool {
	return (ctx.Done() == nil || ctx.Done() == tasksCtx.Done()) && insideAnyPool()
}

// waitInC makes such a wait. Its status is mostly the tasks' outcome, which their end reports in full.
func waitInC(wait func() C.libpool_status_t) error {
	if wait() == C.LIBPOOL_DEADLOCK {
		return ErrDeadlock
	}
	return nil
}
