// Command blocking makes many blocking C calls at once, through a pool and then from plain goroutines, and shows how
// many threads each way needs.
package main

// #include <unistd.h>
import "C"

import (
	"context"
	"fmt"
	"log"
	"runtime/pprof"
	"sync"

	"libpool"
)

const (
	calls   = 400
	workers = 16
)

func blockingCall() { C.usleep(20_000) }

func threads() int { return pprof.Lookup("threadcreate").Count() }

func throughPool(ctx context.Context) error {
	pool, err := libpool.New(libpool.Options{CoreThreads: workers, QueueCapacity: 64, WhenFull: libpool.Block})
	if err != nil {
		return err
	}
	defer pool.Close()

	group := libpool.NewGroup(ctx)
	for i := 0; i < calls; i++ {
		if err := group.Go(pool, func(context.Context) error { blockingCall(); return nil }); err != nil {
			return err
		}
	}
	if err := group.Wait(ctx); err != nil {
		return err
	}
	fmt.Printf("%d calls through a pool of %d: %d threads in the process\n", calls, workers, threads())
	return nil
}

func fromGoroutines() {
	var running sync.WaitGroup
	for i := 0; i < calls; i++ {
		running.Add(1)
		go func() {
			defer running.Done()
			blockingCall()
		}()
	}
	running.Wait()
	fmt.Printf("%d calls from goroutines: %d threads in the process\n", calls, threads())
}

func main() {
	if err := throughPool(context.Background()); err != nil {
		log.Fatal(err)
	}
	fromGoroutines()
}
