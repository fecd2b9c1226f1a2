package libpool

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"libpool/internal/cfixture"
)

func doNothing() error { return nil }

func fib(pool *Pool, n int) int {
	if n < 2 {
		return n
	}
	var left, right int
	err := pool.Join(background,
		func() error { left = fib(pool, n-1); return nil },
		func() error { right = fib(pool, n-2); return nil },
	)
	return must(left+right, err)
}

// joinStolen holds first back until a worker has started second.
func joinStolen(pool *Pool, first, second func() error) error {
	started := make(chan struct{})
	return pool.Join(background, func() error { <-started; return first() }, func() error { close(started); return second() })
}

func TestJoinsNestOnEveryKindOfPool(t *testing.T) {
	for name, options := range map[string]Options{
		"stealing": {CoreThreads: 3, Queue: StealingQueue},
		"FIFO":     {CoreThreads: 3},
		"hand-off": {MaxThreads: 3, Queue: HandoffQueue},
		"serial":   {CoreThreads: 1, Serial: true},
	} {
		t.Run(name, func(t *testing.T) {
			pool := openPool(t, options)
			expectEqual(t, fib(pool, 16), 987)
			inTask := must(Submit(background, pool, func(context.Context) (int, error) { return fib(pool, 16), nil }))
			expectEqual(t, must(inTask.Get(background)), 987)
			expectEqual(t, must(pool.Stats()).Accepted, 1)
			pool.Shutdown()
			expectEqual(t, fib(pool, 10), 55)
			pool.Close()
			expectError(t, pool.Join(background, doNothing, doNothing), ErrShutDown)
		})
	}
}

func TestJoinRunsBothHalvesAndReturnsTheEarliestError(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1, Serial: true})
	ran := false
	fail := func() error { return errTask }
	expectError(t, pool.Join(background, fail, func() error { ran = true; return ErrEmpty }), errTask)
	expectEqual(t, ran, true)
	expectError(t, pool.Join(background, doNothing, fail), errTask)
	expectError(t, pool.Join(background, nil, doNothing), ErrInvalid)
	expectError(t, pool.Join(background, doNothing, nil), ErrInvalid)

	ctx, cancel := context.WithCancel(background)
	expectError(t, pool.Join(ctx, func() error { cancel(); return nil }, fail), context.Canceled)
}

func TestAPanicInAJoinHalfIsItsError(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1})
	fail := func() error { panic(errTask) }
	for _, err := range []error{joinStolen(pool, fail, doNothing), joinStolen(pool, doNothing, fail)} {
		expectError(t, err, ErrAborted, errTask)
		expectEqual(t, errors.As(err, new(*PanicError)), true)
	}
}

func TestGoexitInAJoinHalf(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1, Queue: StealingQueue})
	exit := func() error { runtime.Goexit(); return nil }
	expectError(t, joinStolen(pool, doNothing, exit), ErrAborted)

	// The caller ends too, but only once the worker's half is over.
	exiting := make(chan struct{})
	var secondIsOver atomic.Bool
	expectGoexit(t, func() {
		defer func() { expectEqual(t, secondIsOver.Load(), true) }()
		joinStolen(pool,
			func() error { defer close(exiting); return exit() },
			func() error { <-exiting; runtime.GC(); secondIsOver.Store(true); return nil })
	})

	release := occupy(t, pool)
	expectGoexit(t, func() { pool.Join(background, exit, doNothing) })
	expectGoexit(t, func() { pool.Join(background, doNothing, exit) })
	release()

	nested := must(Submit(background, pool, func(ctx context.Context) (int, error) {
		return 0, pool.Join(ctx, func() error { return pool.Join(ctx, doNothing, exit) }, doNothing)
	}))
	expectError(t, outcome(nested), ErrAborted)
	expectEqual(t, fib(pool, 10), 55)
}

func TestJoinOnABorrowedPoolSurvivesGoexit(t *testing.T) {
	checkLeaks(t)
	owned := cfixture.NewPool(2)
	defer cfixture.DestroyPool(owned)
	pool := must(Borrow(owned))
	defer pool.Close()
	expectEqual(t, fib(pool, 8), 21)
	expectError(t, joinStolen(pool, doNothing, func() error { runtime.Goexit(); return nil }), ErrAborted)
}

func TestJoinsNestDeeperThanAThreadsStack(t *testing.T) {
	const depth = 30_000
	pool := openPool(t, Options{CoreThreads: 2, Queue: StealingQueue})
	var seconds atomic.Int32
	var descend func(left int) error
	descend = func(left int) error {
		if left == 0 {
			return errTask
		}
		return pool.Join(background, func() error { return descend(left - 1) }, func() error { seconds.Add(1); return nil })
	}
	expectError(t, descend(depth), errTask)
	expectEqual(t, seconds.Load(), depth)
}
