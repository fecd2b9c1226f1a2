//! How a task's value or panic travels as a C future's result.
//!
//! The future owns the result until its last release. A join only empties it.

use std::ffi::c_void;
use std::thread;

use crate::ffi::contain;
use crate::{slot, Error, JoinError};

type Stored<T> = Option<thread::Result<T>>;

/// Never null, so a null result always means that the task gave no outcome.
pub(crate) fn store<T>(outcome: thread::Result<T>) -> *mut c_void {
    slot::store::<Stored<T>>(Some(outcome)).cast()
}

/// # Safety
/// `result` is null or came from `store::<T>`, and no other thread uses it.
pub(crate) unsafe fn take<T>(result: *mut c_void) -> Option<thread::Result<T>> {
    // SAFETY: the caller's promise.
    unsafe { result.cast::<Stored<T>>().as_mut() }?.take()
}

pub(crate) unsafe extern "C" fn destroy<T>(result: *mut c_void) {
    // SAFETY: the library calls this once for each stored result.
    contain(|| drop(unsafe { slot::take(result.cast::<Stored<T>>()) }));
}

/// What a join returns. An outcome outranks the status: a task that panics after an interrupt has still panicked.
pub(crate) fn resolve<T>(outcome: Option<thread::Result<T>>, status: Result<(), Error>) -> Result<T, JoinError> {
    match outcome {
        Some(outcome) => outcome.map_err(JoinError::panicked),
        None => Err(status.expect_err("a handle was polled after it gave its value").into()),
    }
}
