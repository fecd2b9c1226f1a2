//! A pool's ownership and life cycle.

use std::cell::UnsafeCell;
use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::sync::atomic::AtomicPtr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr, thread};

use crate::error::check;
use crate::ffi::{nanoseconds, thread_count};
use crate::hooks::Hooks;
use crate::{sys, Builder, Error};

/// A shared handle to a thread pool. It dereferences to [`PoolRef`], which has most of the methods.
///
/// Dropping the last clone cancels repeating tasks and those not yet due, waits for the rest, and joins the threads.
/// On the pool's own thread, or in its task or hook, it returns at once, and the pool ends by itself.
///
/// A task that holds a clone keeps the pool alive, so the drop in `main` may not be the last one, and then waits for
/// nothing. A task can reach its pool without a clone through [`current::with_pool`](crate::current::with_pool).
#[derive(Clone)]
pub struct Pool(Arc<Owner>);

struct Owner {
    pool: *mut sys::libpool_t,
    /// A submitter may still be inside `on_full` when termination gives up the library's reference.
    hooks: Option<Arc<Hooks>>,
}

// SAFETY: a pool's functions are thread-safe, and so are the hooks.
unsafe impl Send for Owner {}
// SAFETY: as above.
unsafe impl Sync for Owner {}
impl RefUnwindSafe for Owner {}

impl Drop for Owner {
    fn drop(&mut self) {
        let pool = AtomicPtr::new(self.pool);
        // SAFETY: no handle is left, so only the pool's own tasks can still use it, as they may.
        let destroy = move || unsafe { sys::libpool_destroy(pool.into_inner()) };
        if self.hooks.as_deref().map_or(false, Hooks::is_exiting_factory_thread) {
            // The library would wait for this very thread, since it cannot tell that a factory's thread is ending.
            // With no thread to be had, the pool is leaked.
            drop(thread::Builder::new().spawn(destroy));
        } else {
            destroy();
        }
    }
}

impl Pool {
    /// One thread for each CPU, and an unbounded queue. Like every pool, it starts threads only as tasks arrive.
    pub fn new() -> Result<Self, Error> {
        Self::fixed(0)
    }

    /// `threads` threads (0: one for each CPU) and an unbounded queue.
    pub fn fixed(threads: usize) -> Result<Self, Error> {
        // SAFETY: `pool` is a place for the handle.
        Self::create(None, |pool| unsafe { sys::libpool_create_fixed(thread_count(threads), pool) })
    }

    /// A serial pool: tasks run one at a time, in order.
    pub fn single() -> Result<Self, Error> {
        // SAFETY: `pool` is a place for the handle.
        Self::create(None, |pool| unsafe { sys::libpool_create_single(pool) })
    }

    /// No queue: a thread for each running task, up to `max_threads` (0: no limit). Idle threads leave after a minute.
    pub fn cached(max_threads: usize) -> Result<Self, Error> {
        // SAFETY: `pool` is a place for the handle.
        Self::create(None, |pool| unsafe { sys::libpool_create_cached(thread_count(max_threads), pool) })
    }

    /// `threads` threads (0: one for each CPU), for tasks that submit tasks. No order is promised: what a task submits
    /// waits with its worker, which takes the newest first, and free workers take the oldest.
    pub fn stealing(threads: usize) -> Result<Self, Error> {
        // SAFETY: `pool` is a place for the handle.
        Self::create(None, |pool| unsafe { sys::libpool_create_stealing(thread_count(threads), pool) })
    }

    /// Starts from the options of [`new`](Self::new).
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn create(
        hooks: Option<Arc<Hooks>>,
        create: impl FnOnce(&mut *mut sys::libpool_t) -> sys::libpool_status_t,
    ) -> Result<Self, Error> {
        let mut pool = ptr::null_mut();
        check(create(&mut pool))?;
        Ok(Self(Arc::new(Owner { pool, hooks })))
    }
}

impl Deref for Pool {
    type Target = PoolRef;

    #[inline]
    fn deref(&self) -> &PoolRef {
        // SAFETY: the pool lives as long as its owner.
        unsafe { PoolRef::from_raw(self.0.pool) }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

/// A borrowed pool: to [`Pool`] what `str` is to `String`.
#[repr(transparent)]
pub struct PoolRef(UnsafeCell<sys::libpool_t>);

// SAFETY: a pool's functions are thread-safe.
unsafe impl Sync for PoolRef {}
impl RefUnwindSafe for PoolRef {}

/// # Life cycle
impl PoolRef {
    /// Starts all core threads now.
    pub fn prestart(&self) -> Result<(), Error> {
        // SAFETY: the pool is alive.
        check(unsafe { sys::libpool_prestart(self.as_raw()) })
    }

    /// Waits until every task has ended, but those not yet due. `Deadlock` in the pool's own task.
    pub fn wait_idle(&self) -> Result<(), Error> {
        self.wait_idle_timeout(Duration::MAX)
    }

    /// As [`wait_idle`](Self::wait_idle), or [`Error::Timeout`].
    pub fn wait_idle_timeout(&self, timeout: Duration) -> Result<(), Error> {
        // SAFETY: the pool is alive.
        check(unsafe { sys::libpool_wait_idle(self.as_raw(), nanoseconds(timeout)) })
    }

    /// Refuses new tasks, cancels repeating ones, and lets the rest run, delayed ones too. Does not wait.
    pub fn shutdown(&self) {
        // SAFETY: the pool is alive.
        unsafe { sys::libpool_shutdown(self.as_raw()) }
    }

    /// Waits until the pool has been shut down and every task and hook has returned. `Duration::MAX` is no limit.
    pub fn await_termination(&self, timeout: Duration) -> Result<(), Error> {
        // SAFETY: the pool is alive.
        check(unsafe { sys::libpool_await_termination(self.as_raw(), nanoseconds(timeout)) })
    }
}

/// # Sharing a pool with C
///
/// C code may use the pool as `libpool.h` says, with three limits. Its hooks must not read the `arg` of a Rust task.
/// It must not pass `reclaim` to `libpool_shutdown_now` while a [`Scope`](crate::Scope) is open. And if Rust calls
/// [`Pool::shutdown_now`], the C tasks must be fit to run or destroy at any later time.
impl PoolRef {
    /// Borrows a pool that C code owns.
    ///
    /// # Safety
    /// `pool` is not destroyed during `'pool`, and its C users keep the limits above.
    #[inline]
    pub unsafe fn from_raw<'pool>(pool: *mut sys::libpool_t) -> &'pool Self {
        // SAFETY: the caller's promise; `Self` has no bytes of its own.
        unsafe { &*pool.cast() }
    }

    /// The C handle. It stays its owner's to destroy.
    #[inline]
    pub fn as_raw(&self) -> *mut sys::libpool_t {
        self.0.get()
    }
}

impl fmt::Debug for PoolRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Pool").field(&self.as_raw()).finish()
    }
}
