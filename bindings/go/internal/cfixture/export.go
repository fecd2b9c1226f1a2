package cfixture

// #include <stdint.h>
import "C"

import "runtime/cgo"

// A file with an export may not define C functions, so this one stands alone.
//
//export cfixtureCall
func cfixtureCall(handle C.uintptr_t) {
	h := cgo.Handle(handle)
	defer h.Delete()
	h.Value().(func())()
}
