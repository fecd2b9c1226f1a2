// Package libpool binds libpool, a thread pool with the features of Java's ThreadPoolExecutor.
//
// For plain Go work, goroutines are simpler. A pool pays for blocking C calls, whose threads it bounds; for C
// libraries that keep state in a thread; and where Go and C code share one set of workers.
//
// # Threads
//
// Each worker is a goroutine locked to a thread of its own, which ends with it. A task stays on its worker's thread
// from start to end. The Go runtime sets these threads' stack size and signal mask. It also dies at 10,000 threads, so
// all pools together start at most 5,000; beyond that a start fails, as it would if the system refused.
//
// Tasks that run inside a wait or a submit nest on the thread's stack, which holds a few thousand of them. Once it is
// half full, a submit queues a task that it would have run itself. When it is nearly full, [Submit], [Group.Go] and
// [Pool.ParallelFor] return [ErrNoMemory], and a wait that no free worker can serve returns [ErrDeadlock].
// [Pool.Join] has no such limit: past half of the stack, its caller runs both halves.
//
// A goroutine that waits in this package holds no thread, apart from a few for each pool.
//
// # Contexts
//
// The context given to [Submit] or [NewGroup] ends a blocked submit, cancels a waiting task and interrupts a running
// one. The context that a task receives is derived from it, and is cancelled by an interrupt and when the task ends.
//
// # Panics and Goexit
//
// A task that panics ends with a [*PanicError]. A panic that no future, group or AfterTask hook can report is logged
// with package log, as is a panic in a hook.
//
// A task that calls [runtime.Goexit], as testing's Fatal does, ends with [ErrAborted]. It takes along the goroutine
// that ran it: a worker, which the pool replaces, or the submitter or waiter that was running it inline.
package libpool
