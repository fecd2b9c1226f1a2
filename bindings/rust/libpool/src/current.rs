//! What a task can ask about itself.
//!
//! An interrupt is a request to one task to return early. It comes from `interrupt` on a handle, group or scope, from
//! the task's timeout, or from `shutdown_now`. A task that ignores it runs to its end.
//!
//! A task is told of its interrupt when [`is_interrupted`] returns true, [`sleep`] returns early, or the `wake` of
//! [`on_interrupt`] is called. It then counts as [`Error::Cancelled`] or [`Error::Expired`] in groups, scopes, hooks
//! and statistics. A join still gives its value. A zero-sized value such as `()` cannot show that the task was cut
//! short, so for that a join gives the error.

use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

use crate::error::check;
use crate::ffi::{contain, nanoseconds};
use crate::{sys, Error, PoolRef};

/// Lends `body` the pool whose task, loop or join this thread is running, or `None` outside those.
#[inline]
pub fn with_pool<R>(body: impl FnOnce(Option<&PoolRef>) -> R) -> R {
    // SAFETY: a pool lives until its tasks have returned, and `body` returns before this task does.
    body(unsafe { sys::libpool_current().as_mut().map(|pool| PoolRef::from_raw(pool)) })
}

/// [`PoolRef::join`] on the pool that [`with_pool`] would lend. If there is none, the caller runs both halves.
#[inline]
pub fn join<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    with_pool(|pool| crate::join::join(pool, first, second))
}

/// This worker's index, which is below the largest `max_threads` that its pool has had. `None` unless this thread is a
/// worker of the pool whose work it is running.
pub fn worker_index() -> Option<usize> {
    // SAFETY: it has no precondition.
    unsafe { sys::libpool_worker_index() }.try_into().ok()
}

/// Whether this task has been interrupted.
pub fn is_interrupted() -> bool {
    // SAFETY: it has no precondition.
    unsafe { sys::libpool_interrupted() != 0 }
}

/// Whether this task or loop range has learnt of its interrupt, and so may have left work undone.
#[inline]
pub(crate) fn was_told_of_interrupt() -> bool {
    // SAFETY: it has no precondition.
    unsafe { sys::libpool_told_of_interrupt() != 0 }
}

/// Sleeps, or returns early with [`Error::Interrupted`].
pub fn sleep(duration: Duration) -> Result<(), Error> {
    // SAFETY: it has no precondition.
    check(unsafe { sys::libpool_sleep(nanoseconds(duration)) })
}

/// Runs `body`, and calls `wake` if this task is interrupted meanwhile or already was. Use it to unblock I/O, for
/// instance by shutting a socket down.
///
/// `wake` runs on the interrupter's thread, and has returned when this does. A task has one at a time: a nested call
/// removes the outer one for good, and so may a call in a half of a [`join`] that `body` makes. Outside a task, only
/// `body` runs.
pub fn on_interrupt<W: FnOnce() + Send, R>(wake: W, body: impl FnOnce() -> R) -> R {
    unsafe extern "C" fn call<W: FnOnce()>(wake: *mut c_void) {
        // SAFETY: until the registration is removed, only this one call uses `wake`.
        contain(|| unsafe { &mut *wake.cast::<Option<W>>() }.take().map(|wake| wake()));
    }

    /// Removes the task's registration when dropped, and waits if it is being called.
    struct Removal;

    impl Drop for Removal {
        fn drop(&mut self) {
            // SAFETY: it has no precondition.
            unsafe { sys::libpool_on_interrupt(None, ptr::null_mut()) };
        }
    }

    // An outer registration may be running, and nothing could wait for it once it has been replaced.
    drop(Removal);
    let mut wake = Some(wake);
    let _removal = Removal;
    // SAFETY: `_removal` is dropped before `wake`, also in a panic.
    unsafe { sys::libpool_on_interrupt(Some(call::<W>), ptr::addr_of_mut!(wake).cast()) };
    body()
}
