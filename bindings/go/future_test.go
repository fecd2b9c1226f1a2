package libpool

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestGetReturnsWhatTheFunctionReturned(t *testing.T) {
	pool := openPool(t, Options{})
	f := must(Submit(background, pool, func(context.Context) (string, error) { return "partial", errTask }))
	<-f.Done()
	value, err := f.Get(background)
	expectEqual(t, value, "partial")
	expectEqual(t, err == errTask, true)
	expectEqual(t, must(pool.Stats()).Failed, 1)
}

func TestTheTasksContextHasTheSubmittersValuesAndEndsWithIt(t *testing.T) {
	type key struct{}
	pool := openPool(t, Options{})
	ctx := must(must(Submit(context.WithValue(background, key{}, 3), pool,
		func(ctx context.Context) (context.Context, error) { return ctx, ctx.Err() })).Get(background))
	expectEqual[any](t, ctx.Value(key{}), 3)
	expectError(t, ctx.Err(), context.Canceled)
}

func TestAnInterruptReachesDerivedContexts(t *testing.T) {
	pool := openPool(t, Options{})
	for _, deriveFirst := range []bool{true, false} {
		step := make(chan struct{})
		f := must(Submit(background, pool, func(ctx context.Context) (int, error) {
			interrupt := func() { step <- struct{}{}; <-step }
			if !deriveFirst {
				interrupt()
			}
			derived, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			if deriveFirst {
				interrupt()
			}
			return 0, derived.Err()
		}))
		<-step
		f.Cancel()
		step <- struct{}{}
		expectError(t, outcome(f), ErrCancelled, context.Canceled)
	}
}

func TestGetGivesUpWithoutCancelling(t *testing.T) {
	_, queued, release := openFullPool(t, Options{})
	ctx, cancel := context.WithCancel(background)
	cancel()
	err := errorOf(queued.Get(ctx))
	expectError(t, err, context.Canceled)
	expectEqual(t, errors.Is(err, ErrCancelled), false)
	release()
	<-queued.Done()
	expectEqual(t, must(queued.Get(ctx)), 1)
}

func TestCancelFreesTheQueueSlot(t *testing.T) {
	pool, queued, _ := openFullPool(t, Options{})
	expectEqual(t, queued.Cancel(), true)
	expectEqual(t, queued.Cancel(), false)
	expectError(t, outcome(queued), ErrCancelled, context.Canceled)
	expectNoError(t, pool.Execute(func() {}))
}

func TestCancelInterruptsThroughTheContext(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1})
	f := startInterruptible(background, pool)
	expectEqual(t, f.Cancel(), false)
	expectError(t, outcome(f), ErrCancelled, context.Canceled)
	next := must(Submit(background, pool, func(ctx context.Context) (int, error) { return 0, ctx.Err() }))
	expectNoError(t, outcome(next))
}

func TestAnEndedContextRefusesTheSubmit(t *testing.T) {
	pool := openPool(t, Options{})
	ctx, cancel := context.WithCancel(background)
	cancel()
	expectError(t, errorOf(Submit(ctx, pool, mustNotRun(t))), ErrCancelled, context.Canceled)
}

func TestContextCancelsQueuedAndRunningTasks(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1})
	ctx, cancel := context.WithCancel(background)
	running := startInterruptible(ctx, pool)
	queued := must(Submit(ctx, pool, mustNotRun(t)))
	cancel()
	expectError(t, outcome(running), ErrCancelled, context.Canceled)
	expectError(t, outcome(queued), ErrCancelled, context.Canceled)
	expectEqual(t, must(pool.Stats()).Cancelled, 2)
}

func TestADeadlineEndsAQueuedTaskWhileEveryWorkerIsBusy(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1})
	occupy(t, pool)
	ctx, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	f, err := Submit(ctx, pool, mustNotRun(t))
	if err == nil { // On a stalled machine the deadline can precede the submit.
		err = outcome(f)
	}
	expectError(t, err, ErrCancelled, context.DeadlineExceeded)
}

func TestCancelRacingTheRunAgreesWithTheOutcome(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 2})
	for i := 0; i < 2000; i++ {
		ran := false
		f := must(Submit(background, pool, func(context.Context) (int, error) { ran = true; return 0, nil }))
		prevented := f.Cancel()
		if err := outcome(f); prevented == ran || prevented != errors.Is(err, ErrCancelled) {
			t.Fatalf("Cancel returned %v, ran is %v and the outcome is %v", prevented, ran, err)
		}
	}
}

func TestOneWorkerCanWaitForItsSubtasks(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1})
	var fibonacci func(n int) func(context.Context) (int, error)
	fibonacci = func(n int) func(context.Context) (int, error) {
		return func(ctx context.Context) (int, error) {
			if n < 2 {
				return n, nil
			}
			a, b := must(Submit(ctx, pool, fibonacci(n-1))), must(Submit(ctx, pool, fibonacci(n-2)))
			return must(a.Get(ctx)) + must(b.Get(background)), nil
		}
	}
	expectEqual(t, must(must(Submit(background, pool, fibonacci(15))).Get(background)), 610)
}

func TestATaskThatWaitsForItselfGetsAnError(t *testing.T) {
	pool := openPool(t, Options{})
	self := make(chan *Future[int], 1)
	f := must(Submit(background, pool, func(context.Context) (int, error) { return (<-self).Get(background) }))
	self <- f
	expectError(t, outcome(f), ErrDeadlock)
}

func TestPriorityOrder(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1, Queue: PriorityQueue})
	release := occupy(t, pool)
	var order []int32
	for _, priority := range []int32{0, 5, -5, 9} {
		priority := priority
		must(SubmitWith(background, pool, TaskOptions{Priority: priority}, func(context.Context) (int, error) {
			order = append(order, priority)
			return 0, nil
		}))
	}
	release()
	pool.Close()
	expectEqual(t, order, []int32{9, 5, 0, -5})
}

func TestADelayedTaskDoesNotRunEarly(t *testing.T) {
	const delay = 20 * time.Millisecond
	pool := openPool(t, Options{})
	start := time.Now()
	f := must(SubmitWith(background, pool, TaskOptions{Delay: delay},
		func(context.Context) (time.Duration, error) { return time.Since(start), nil }))
	if waited := must(f.Get(background)); waited < delay {
		t.Errorf("ran after %v", waited)
	}
}

func TestAPeriodicTaskRunsUntilItFails(t *testing.T) {
	pool := openPool(t, Options{})
	for _, repeat := range []Repeat{FixedRate, FixedDelay, CatchUp} {
		runs := 0
		f := must(SubmitWith(background, pool, TaskOptions{Period: time.Millisecond, Repeat: repeat},
			func(ctx context.Context) (int, error) {
				if runs++; runs == 3 {
					return runs, errTask
				}
				return runs, ctx.Err()
			}))
		last, err := f.Get(background)
		expectEqual(t, last, 3)
		expectError(t, err, errTask)
	}
}

func TestStopEndsAPeriodicTaskWithoutInterruptingIt(t *testing.T) {
	pool := openPool(t, Options{})
	step := make(chan struct{})
	f := must(SubmitWith(background, pool, TaskOptions{Period: time.Nanosecond}, func(ctx context.Context) (int, error) {
		step <- struct{}{}
		<-step
		expectNoError(t, ctx.Err())
		return 0, nil
	}))
	<-step
	expectEqual(t, f.Stop(), false)
	step <- struct{}{}
	expectError(t, outcome(f), ErrCancelled)
}

func TestContextCancelsATimer(t *testing.T) {
	pool := openPool(t, Options{})
	ctx, cancel := context.WithCancel(background)
	f := must(SubmitWith(ctx, pool, TaskOptions{Delay: time.Hour}, mustNotRun(t)))
	expectEqual(t, must(pool.Stats()).Delayed, 1)
	cancel()
	expectError(t, outcome(f), ErrCancelled, context.Canceled)
	expectEqual(t, must(pool.Stats()).Delayed, 0)
}

func TestATimerCanBeMovedEitherWayUntilItIsDue(t *testing.T) {
	pool := openPool(t, Options{CoreThreads: 1})
	f := must(SubmitWith(background, pool, TaskOptions{Delay: time.Hour}, returning(7)))
	expectEqual(t, f.Delay() > time.Hour-hangLimit && f.Delay() <= time.Hour, true)
	expectNoError(t, f.Reschedule(3*time.Hour))
	expectEqual(t, f.Delay() > 2*time.Hour, true)

	release := occupy(t, pool)
	expectNoError(t, f.Reschedule(-time.Second))
	expectError(t, must(Submit(background, pool, returning(1))).Reschedule(time.Hour), ErrTooLate)
	release()
	expectEqual(t, must(f.Get(background)), 7)
	expectError(t, f.Reschedule(time.Hour), ErrTooLate)
	expectEqual(t, f.Delay(), 0)
}

func TestAShutDownPoolsTimerCannotBeMoved(t *testing.T) {
	pool := openPool(t, Options{})
	f := must(SubmitWith(background, pool, TaskOptions{Delay: time.Hour}, mustNotRun(t)))
	pool.Shutdown()
	expectError(t, f.Reschedule(0), ErrShutDown)
	pool.Close()
	expectError(t, f.Reschedule(0), ErrTooLate)
}
