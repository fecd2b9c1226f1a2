package libpool

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A latch opens once. It makes its channel only for a goroutine that has to sleep or select.
type latch struct {
	opened atomic.Bool // written under mu

	mu     sync.Mutex
	signal chan struct{} // guarded by mu; closed if opened
}

func (l *latch) isOpen() bool { return l.opened.Load() }

func (l *latch) open() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.opened.Store(true)
	if l.signal != nil {
		close(l.signal)
	}
}

func (l *latch) channel() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.signal == nil {
		l.signal = make(chan struct{})
		if l.isOpen() {
			close(l.signal)
		}
	}
	return l.signal
}

func (l *latch) wait(ctx context.Context) error {
	if l.spin() {
		return nil
	}
	return await(ctx, l.channel())
}

// A worker is locked to its thread, so the goroutine that it wakes needs another thread woken, which takes far longer
// than a short task. One goroutine in the process at a time may therefore spin for a moment first.
const (
	spinBudget   = 30 * time.Microsecond
	mostUnspun   = 64
	looksPerTick = 32
)

var spinner struct {
	sync.Mutex
	// Each spin in vain doubles the number of waits that go without, so slow tasks soon cost no spinning.
	penalty, unspun int // guarded by the mutex
}

// spin reports whether the latch opened.
func (l *latch) spin() bool {
	if !spinner.TryLock() {
		return false
	}
	defer spinner.Unlock()
	if spinner.unspun > 0 {
		spinner.unspun--
		return false
	}
	for start := time.Now(); time.Since(start) < spinBudget; {
		for i := 0; i < looksPerTick; i++ {
			if l.isOpen() {
				spinner.penalty = 0
				return true
			}
		}
	}
	if spinner.penalty < mostUnspun {
		spinner.penalty = 2*spinner.penalty + 1
	}
	spinner.unspun = spinner.penalty
	return false
}
