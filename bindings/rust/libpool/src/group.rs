//! Tasks that are waited for and cancelled together.

use std::ptr;
use std::time::Duration;

use crate::error::check;
use crate::ffi::nanoseconds;
use crate::{sys, Error};

/// A set of tasks, from any pools, to wait for or cancel together. They join through
/// [`TaskOptions::group`](crate::TaskOptions::group).
///
/// It keeps nothing of members that have ended; [`Completions`](crate::Completions) keeps their values. Dropping it
/// neither waits nor cancels.
#[derive(Debug)]
pub struct Group(*mut sys::libpool_group_t);

// SAFETY: a group's functions are thread-safe, and the results that it may hold are `Send`.
unsafe impl Send for Group {}
// SAFETY: as above.
unsafe impl Sync for Group {}

impl Group {
    /// An empty group.
    pub fn new() -> Result<Self, Error> {
        Self::with_flags(0)
    }

    /// An empty group that [interrupts](Self::interrupt) itself when a member first fails, as by a panic. That failure
    /// stays the error of [`wait`](Self::wait).
    pub fn fail_fast() -> Result<Self, Error> {
        Self::with_flags(sys::LIBPOOL_GROUP_FAIL_FAST)
    }

    pub(crate) fn with_flags(flags: u32) -> Result<Self, Error> {
        let mut group = ptr::null_mut();
        // SAFETY: `group` is a place for the handle.
        check(unsafe { sys::libpool_group_create(flags, &mut group) }).map(|()| Self(group))
    }

    #[inline]
    pub(crate) fn as_raw(&self) -> *mut sys::libpool_group_t {
        self.0
    }

    /// Waits until no member is left. The error is the first failure (`Failed`, `Aborted` or `NoThread`) that any
    /// member has ever had, or else the first other outcome but success. A submit that the group's cancel refused
    /// counts as `Cancelled`. The wait itself can fail with `Deadlock` or `Forked`.
    pub fn wait(&self) -> Result<(), Error> {
        self.wait_timeout(Duration::MAX)
    }

    /// As [`wait`](Self::wait), or [`Error::Timeout`].
    pub fn wait_timeout(&self, timeout: Duration) -> Result<(), Error> {
        // SAFETY: `self` holds the group.
        check(unsafe { sys::libpool_group_wait(self.0, nanoseconds(timeout)) })
    }

    /// Ends the waiting members, and refuses blocked and later submits with [`Error::Cancelled`].
    pub fn cancel(&self) {
        // SAFETY: `self` holds the group.
        unsafe { sys::libpool_group_cancel(self.0, 0) }
    }

    /// As [`cancel`](Self::cancel), and [interrupts](crate::current) the running members.
    pub fn interrupt(&self) {
        // SAFETY: `self` holds the group.
        unsafe { sys::libpool_group_cancel(self.0, 1) }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: this is the one release of the group.
        unsafe { sys::libpool_group_release(self.0) }
    }
}
