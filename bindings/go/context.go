package libpool

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// taskContext behaves as context.WithCancel(parent), which it calls only if the task looks at it.
type taskContext struct {
	parent context.Context

	mu            sync.Mutex
	cancelled     bool               // guarded by mu
	derived       context.Context    // guarded by mu
	cancelDerived context.CancelFunc // guarded by mu
}

func (c *taskContext) Deadline() (time.Time, bool) { return c.parent.Deadline() }
func (c *taskContext) Done() <-chan struct{}       { return c.derive().Done() }
func (c *taskContext) Err() error                  { return c.derive().Err() }
func (c *taskContext) Value(key any) any           { return c.derive().Value(key) }
func (c *taskContext) String() string              { return fmt.Sprint(c.derive()) }

func (c *taskContext) derive() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.derived == nil {
		c.derived, c.cancelDerived = context.WithCancel(c.parent)
		if c.cancelled {
			c.cancelDerived()
		}
	}
	return c.derived
}

func (c *taskContext) cancel() {
	c.mu.Lock()
	c.cancelled = true
	cancelDerived := c.cancelDerived
	c.mu.Unlock()
	if cancelDerived != nil { // Unlocked, because cancelling a child context calls Done.
		cancelDerived()
	}
}
