package libpool

// #include <libpool.h>
import "C"

import (
	"context"
	"fmt"
	"runtime/debug"
)

// An Error is a status of the C library. Test for one with [errors.Is], since it may be wrapped.
type Error int32

// Why a call failed.
const (
	ErrInvalid  Error = C.LIBPOOL_INVALID   // an argument or option is wrong
	ErrNoMemory Error = C.LIBPOOL_NO_MEMORY // C memory ran out, or nested tasks have filled the thread's stack
	ErrNoThread Error = C.LIBPOOL_NO_THREAD // the pool has no thread and cannot start one
	ErrFull     Error = C.LIBPOOL_FULL      // the queue is full and the pool is at MaxThreads
	ErrShutDown Error = C.LIBPOOL_SHUT_DOWN // the pool was shut down or closed
	ErrTimeout  Error = C.LIBPOOL_TIMEOUT   // BlockTimeout passed
	ErrDeadlock Error = C.LIBPOOL_DEADLOCK  // the caller would wait for itself
	ErrEmpty    Error = C.LIBPOOL_EMPTY     // the collector has no task left
	ErrTooLate  Error = C.LIBPOOL_TOO_LATE  // the task is no longer waiting to fall due
)

// How a task can end, beside returning.
const (
	// ErrAborted means that the task panicked or called runtime.Goexit.
	ErrAborted Error = C.LIBPOOL_ABORTED
	// ErrCancelled means that the task was cancelled while it waited, or returned an error after an interrupt. It
	// comes wrapped with that error, or else with the context's error or context.Canceled.
	ErrCancelled Error = C.LIBPOOL_CANCELLED
	// ErrDiscarded means that the Discard or DiscardOldest policy dropped the task.
	ErrDiscarded Error = C.LIBPOOL_DISCARDED
)

func (e Error) Error() string {
	return "libpool: " + C.GoString(C.libpool_status_message(C.libpool_status_t(e)))
}

func statusError(status C.libpool_status_t) error {
	if status == C.LIBPOOL_OK {
		return nil
	}
	return Error(status)
}

// invalidError is an ErrInvalid that says what is wrong.
type invalidError string

func (e invalidError) Error() string { return "libpool: " + string(e) }
func (e invalidError) Unwrap() error { return ErrInvalid }

const errNilFunc = invalidError("the function is nil")

// cancelledError is both ErrCancelled and its cause.
type cancelledError struct{ cause error }

func (e cancelledError) Error() string        { return "libpool: cancelled: " + e.cause.Error() }
func (e cancelledError) Is(target error) bool { return target == ErrCancelled }
func (e cancelledError) Unwrap() error        { return e.cause }

func cancelledUnder(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return cancelledError{err}
	}
	return cancelledError{context.Canceled}
}

// A PanicError reports that a task panicked. It matches [ErrAborted], and also Value if that is an error.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // the goroutine's stack at the panic
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("libpool: panic: %v\n\n%s", e.Value, e.Stack)
}

// Is reports whether target is [ErrAborted].
func (e *PanicError) Is(target error) bool { return target == ErrAborted }

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// catchPanic calls fn and returns its error, or a *PanicError.
func catchPanic(fn func() error) (err error) {
	returned := false // recover's result cannot tell: panic(nil) is legal.
	defer func() {
		if !returned {
			err = &PanicError{Value: recover(), Stack: debug.Stack()}
		}
	}()
	err = fn()
	returned = true
	return err
}
