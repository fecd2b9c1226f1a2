package libpool

import "sync/atomic"

// callCounter keeps calls into the C pool from overlapping its destruction.
//
// It is open, then barred, and never opens again. Once barred it admits nobody, so the count only falls, and the call
// that takes it to zero signals drained.
type callCounter struct {
	state   atomic.Int64  // the number of calls in progress, plus barred
	drained chan struct{} // has room for the one signal
}

const barred = 1 << 62

func (c *callCounter) enter() bool {
	for {
		state := c.state.Load()
		if state >= barred {
			return false
		}
		if c.state.CompareAndSwap(state, state+1) {
			return true
		}
	}
}

func (c *callCounter) leave() { c.add(-1) }

// bar must be called at most once.
func (c *callCounter) bar() { c.add(barred) }

func (c *callCounter) add(delta int64) {
	if c.state.Add(delta) == barred {
		c.drained <- struct{}{}
	}
}
