package libpool

// #include <libpool.h>
import "C"

import (
	"context"
	"errors"
	"sync"
)

// A Group waits for or cancels many tasks, of one pool or several. It is safe for concurrent use, can be reused after
// Wait and needs no closing. One task's error does not cancel the others, unless it comes from [NewFailFastGroup].
type Group struct {
	ctx       context.Context
	failFast  bool
	cancelled chan struct{} // closed under mu

	// Each member holds the group, and so does each call that uses c. The C group and the watch on ctx exist exactly
	// while it is held, so an idle Group owns nothing but Go memory.
	mu           sync.Mutex
	holds        int                // guarded by mu
	c            *C.libpool_group_t // written under mu; stable for a holder
	stopWatching func() bool        // guarded by mu
	idle         *latch             // guarded by mu; made by a waiter, opened when holds reaches 0
	firstFailure error              // guarded by mu
	firstDropped error              // guarded by mu: the first cancellation or discard
}

// NewGroup returns an empty group. Its tasks are submitted under ctx, whose end is a [Group.Cancel].
func NewGroup(ctx context.Context) *Group {
	return &Group{ctx: ctx, cancelled: make(chan struct{})}
}

// NewFailFastGroup is [NewGroup] for a group that cancels itself when a member first fails: by its own error, a panic, a
// Goexit or [ErrNoThread]. That failure stays the result of [Group.Wait].
func NewFailFastGroup(ctx context.Context) *Group {
	g := NewGroup(ctx)
	g.failFast = true
	return g
}

// Go has the pool run fn as a member of the group. If it returns an error, fn will not run and is no member.
func (g *Group) Go(pool *Pool, fn func(context.Context) error) error {
	return g.GoWith(pool, TaskOptions{}, fn)
}

// GoWith is [Group.Go] with a delay, a period, a priority or a policy for this task.
func (g *Group) GoWith(pool *Pool, options TaskOptions, fn func(context.Context) error) error {
	if fn == nil {
		return errNilFunc
	}
	m := &member{group: g, fn: fn}
	return g.submit(pool, &options, &m.task, m)
}

type member struct {
	task  task
	group *Group
	fn    func(context.Context) error
}

func (m *member) call(ctx context.Context) error { return m.fn(ctx) }

func (m *member) ended(err error) {
	m.group.record(err, m.task.failed)
	// LIBPOOL_GROUP_FAIL_FAST would not do: it cancels only the C group, which is gone whenever no member is left.
	if m.task.failed && m.group.failFast {
		m.group.Cancel()
	}
	m.group.letGo()
}

// submit takes a hold, which the job must let go when it has ended.
func (g *Group) submit(pool *Pool, options *TaskOptions, t *task, job job) error {
	if err := g.hold(); err != nil {
		g.recordRefusal(err)
		return err
	}
	err := t.submit(g.ctx, pool, options, g, job)
	if err != nil {
		g.recordRefusal(err)
		g.letGo()
	}
	return err
}

// recordRefusal keeps work that the group's cancel cut off from passing for complete.
func (g *Group) recordRefusal(err error) {
	if errors.Is(err, ErrCancelled) {
		g.record(err, false)
	}
}

func (g *Group) record(err error, failed bool) {
	if err == nil {
		return
	}
	first := &g.firstDropped
	if failed {
		first = &g.firstFailure
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if *first == nil {
		*first = err
	}
}

// Wait waits until no member is left. It returns the first failure that any member has ever had: its own error, a
// panic, a Goexit or [ErrNoThread]. With no failure, it returns the first [ErrCancelled] or [ErrDiscarded]. A submit
// that the group's cancel refused counts as ErrCancelled.
//
// If ctx ends first, Wait returns ctx's error and leaves the members alone. Inside a task it runs queued members as
// [Future.Get] does, if ctx is the group's or never ends.
func (g *Group) Wait(ctx context.Context) error {
	if mayWaitInC(ctx, g.ctx) {
		if err := g.help(); err != nil {
			return err
		}
		ctx = context.Background() // The members have ended, and their outcome is on its way.
	}
	if idle := g.idleSignal(); idle != nil {
		if err := idle.wait(ctx); err != nil {
			return err
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.firstFailure != nil {
		return g.firstFailure
	}
	return g.firstDropped
}

// Cancel cancels the waiting members and interrupts the running ones. Blocked and later submits to the group return
// [ErrCancelled].
func (g *Group) Cancel() {
	g.mu.Lock()
	if !isClosed(g.cancelled) {
		close(g.cancelled)
	}
	g.mu.Unlock()
	g.withC(func() { C.libpool_group_cancel(g.c, 1) })
}

func (g *Group) help() (err error) {
	g.withC(func() {
		err = waitInC(func() C.libpool_status_t { return C.libpool_group_wait(g.c, C.LIBPOOL_FOREVER) })
	})
	return err
}

// idleSignal returns nil if the group is idle now.
func (g *Group) idleSignal() *latch {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holds > 0 && g.idle == nil {
		g.idle = new(latch)
	}
	return g.idle
}

// withC calls use under a hold, unless the group is idle.
func (g *Group) withC(use func()) {
	g.mu.Lock()
	if g.holds == 0 {
		g.mu.Unlock()
		return
	}
	g.holds++
	g.mu.Unlock()
	defer g.letGo()
	use()
}

func (g *Group) hold() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if isClosed(g.cancelled) {
		return cancelledUnder(g.ctx)
	}
	if g.holds == 0 {
		if err := statusError(C.libpool_group_create(0, &g.c)); err != nil {
			return err
		}
		if g.ctx.Done() != nil {
			g.stopWatching = afterFunc(g.ctx, g.Cancel)
		}
	}
	g.holds++
	return nil
}

func (g *Group) letGo() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holds--; g.holds > 0 {
		return
	}
	C.libpool_group_release(g.c)
	if g.stopWatching != nil {
		g.stopWatching()
	}
	if g.idle != nil {
		g.idle.open()
	}
	g.c, g.stopWatching, g.idle = nil, nil, nil
}
