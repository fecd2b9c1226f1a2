//! How a join reads a task's value or panic.

use std::ffi::c_void;
use std::thread;

use crate::{Error, JoinError};

/// Empties a future's result. A null one means that the task gave no outcome.
///
/// # Safety
/// `result` is that of a job whose outcome is a `thread::Result<T>`, and no other thread uses it.
pub(crate) unsafe fn take<T>(result: *mut c_void) -> Option<thread::Result<T>> {
    // SAFETY: the caller's promise.
    unsafe { result.cast::<Option<thread::Result<T>>>().as_mut() }?.take()
}

/// What a join returns. An outcome outranks the status: a task that panics after an interrupt has still panicked.
pub(crate) fn resolve<T>(outcome: Option<thread::Result<T>>, status: Result<(), Error>) -> Result<T, JoinError> {
    match outcome {
        Some(outcome) => outcome.map_err(JoinError::panicked),
        None => Err(status.expect_err("a handle was polled after it gave its value").into()),
    }
}
