package libpool_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"libpool"
)

func ExampleNew() {
	// At most 8 threads and 100 queued tasks; beyond that, submitters wait.
	pool, err := libpool.New(libpool.Options{CoreThreads: 2, MaxThreads: 8, QueueCapacity: 100, WhenFull: libpool.Block})
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	if err := pool.Execute(func() { fmt.Println("on worker", libpool.WorkerIndex()) }); err != nil {
		log.Fatal(err)
	}
	// Output: on worker 0
}

func ExampleSubmitWith() {
	pool, err := libpool.NewSingle()
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	ctx := context.Background()
	errReady := errors.New("ready")
	polls := 0
	poller, err := libpool.SubmitWith(ctx, pool, libpool.TaskOptions{Period: time.Millisecond},
		func(context.Context) (int, error) {
			if polls++; polls == 3 {
				return polls, errReady // An error ends a periodic task.
			}
			return polls, nil
		})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(poller.Get(ctx))
	// Output: 3 ready
}

// Take the first answer and cancel the rest, like Java's invokeAny.
func ExampleCollector() {
	pool, err := libpool.NewFixed(2)
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	ctx := context.Background()
	race := libpool.NewCollector[string](ctx)
	defer race.Cancel()
	for _, mirror := range []func(context.Context) (string, error){
		func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() },
		func(context.Context) (string, error) { return "the quick mirror", nil },
	} {
		if _, err := race.Submit(pool, mirror); err != nil {
			log.Fatal(err)
		}
	}
	first, err := race.Next(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(first.Get(ctx))
	// Output: the quick mirror <nil>
}
