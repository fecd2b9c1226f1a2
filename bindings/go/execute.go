package libpool

// #include "bridge.h"
import "C"

import "log"

// Execute has the pool run fn. It is the cheapest way to submit: there is no future and no context. If it returns an
// error, fn will not run. Under the [Block] policy it waits until there is room or the pool is shut down.
func (p *Pool) Execute(fn func()) error {
	if fn == nil {
		return errNilFunc
	}
	if p.policy() == Block && !insideAnyPool() {
		p.submitTurn <- struct{}{}
		defer p.submitTurn.end()
	}
	return p.call(func() error {
		h := handles.put(p, fn)
		status := C.lpgo_execute(p.c, C.uintptr_t(h))
		if status != C.LIBPOOL_OK {
			handles.release(h)
		}
		return statusError(status)
	})
}

// ExecuteAll is [Pool.Execute] for each function in order, up to the first that is refused, with fewer cgo calls. It
// returns how many were accepted.
func (p *Pool) ExecuteAll(fns []func()) (accepted int, err error) {
	// A batch cannot take turns at blocking, and a Goexit inside it would strand the handles of its tail.
	policy := p.policy()
	oneByOne := policy == Block || policy == CallerRuns || p.hooks.OnFull != nil
	for accepted < len(fns) && err == nil {
		if oneByOne || fns[accepted] == nil {
			if err = p.Execute(fns[accepted]); err == nil {
				accepted++
			}
		} else {
			err = p.call(func() error {
				count, err := p.executeBatch(fns[accepted:])
				accepted += count
				return err
			})
		}
	}
	return accepted, err
}

// executeBatch submits a prefix of fns that holds no nil.
func (p *Pool) executeBatch(fns []func()) (int, error) {
	var batch [256]C.uintptr_t
	count := 0
	for ; count < len(batch) && count < len(fns) && fns[count] != nil; count++ {
		batch[count] = C.uintptr_t(handles.put(p, fns[count]))
	}
	var accepted C.size_t
	status := C.lpgo_execute_batch(p.c, &batch[0], C.size_t(count), &accepted)
	for _, refused := range batch[accepted:count] {
		handles.release(handle(refused))
	}
	return int(accepted), statusError(status)
}

func (p *Pool) policy() Policy { return Policy(p.whenFull.Load()) }

func (p *Pool) runFunc(h handle, fn func()) C.uintptr_t {
	if p.borrowed { // Its C hooks may run other tasks before the drop, so the drop must release the handle.
		return failure(onOwnGoroutine(func() error { return p.runUnwatched(fn) }))
	}
	err := p.runUnwatched(fn)
	handles.release(h)
	return failure(err) | C.LPGO_HANDLE_RELEASED
}

func (p *Pool) runUnwatched(fn func()) error {
	err := p.hooks.runTask(func() error { fn(); return nil })
	if err != nil && p.hooks.AfterTask == nil {
		log.Print(err)
	}
	return err
}
