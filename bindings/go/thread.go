package libpool

// #include "bridge.h"
import "C"

import (
	"runtime"
	"sync/atomic"
	"syscall"
)

// The threads of a pool are goroutines, because a Goexit on a thread that C created is fatal.

var (
	threadLimit int32 = 5000 // half of the number at which the runtime dies by default
	threadCount atomic.Int32
)

func spawnThread(thread C.uintptr_t) error {
	if threadCount.Add(1) > threadLimit {
		threadCount.Add(-1)
		return ErrNoThread
	}
	go onDisposableThread(func() {
		defer threadCount.Add(-1)
		C.lpgo_run_thread(thread)
	})
	return nil
}

// onDisposableThread runs fn on a thread that ends with it, so that no other goroutine meets the name and the
// thread-local state that fn leaves.
func onDisposableThread(fn func()) {
	runtime.LockOSThread()
	if syscall.Gettid() != syscall.Getpid() {
		fn()
		return
	}
	// The main thread cannot end, and its name is the process's. Occupy it until fn has another.
	defer runtime.UnlockOSThread()
	started := make(chan struct{})
	go onDisposableThread(func() {
		close(started)
		fn()
	})
	<-started
}

// onOwnGoroutine keeps a Goexit in fn away from the calling thread, which C may have created.
func onOwnGoroutine(fn func() error) error {
	result := make(chan error, 1)
	go func() {
		var err error = ErrAborted // stands if fn never returns
		defer func() { result <- err }()
		err = fn()
	}()
	return <-result
}

// WorkerIndex returns the calling worker's index, which is below the largest MaxThreads that its pool has had. A worker
// keeps its index until OnWorkerExit returns. The result is -1 unless the goroutine is a worker of the pool whose work
// it is running.
func WorkerIndex() int { return int(C.libpool_worker_index()) }

// CPUCount returns how many CPUs the process may use: its affinity, capped by its cgroup's quota.
func CPUCount() int { return int(C.libpool_cpu_count()) }
