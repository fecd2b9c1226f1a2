//! Fork and join: two closures that may run in parallel, and that live on the caller's stack.

use std::ffi::c_void;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::raw::c_int;
use std::{panic, process, ptr, thread};

use crate::error::check;
use crate::ffi::{catch, contain};
use crate::{sys, Error, PoolRef};

type RunHalf = unsafe extern "C" fn(*mut c_void) -> c_int;

/// A closure, which `run` turns into its outcome. It has no tag, since `libpool_join` runs each half exactly once.
struct Half<F, R> {
    task: ManuallyDrop<F>,
    outcome: MaybeUninit<thread::Result<R>>,
}

impl<F: FnOnce() -> R, R> Half<F, R> {
    #[inline]
    fn new(task: F) -> Self {
        Self { task: ManuallyDrop::new(task), outcome: MaybeUninit::uninit() }
    }

    /// # Safety
    /// `half` is a `Self` that has not run, and no other thread uses it.
    unsafe extern "C" fn run(half: *mut c_void) -> c_int {
        // SAFETY: the caller's promise.
        let half = unsafe { &mut *half.cast::<Self>() };
        // SAFETY: this is the half's one run.
        half.outcome.write(catch(unsafe { ManuallyDrop::take(&mut half.task) }));
        0
    }
}

/// [`PoolRef::join`]. With no pool, the caller runs both halves.
#[inline]
pub(crate) fn join<A, B, F, S>(pool: Option<&PoolRef>, first: F, second: S) -> (A, B)
where
    F: FnOnce() -> A,
    S: FnOnce() -> B + Send,
    B: Send,
{
    let (mut first, mut second) = (Half::new(first), Half::new(second));
    let (first_arg, second_arg) = (ptr::addr_of_mut!(first).cast(), ptr::addr_of_mut!(second).cast());
    // SAFETY: each half runs once, before its outcome is read. Only the second can go to
    // another thread.
    let outcomes = unsafe {
        let (run_first, run_second) = (Half::<F, A>::run, Half::<S, B>::run);
        let on_pool =
            |pool: &PoolRef| sys::libpool_join(pool.as_raw(), Some(run_first), first_arg, Some(run_second), second_arg);
        let status = pool.map(on_pool);
        if status != Some(sys::LIBPOOL_OK as i32) {
            run_without_pool(status, [(run_first, first_arg), (run_second, second_arg)]);
        }
        (first.outcome.assume_init_read(), second.outcome.assume_init_read())
    };
    match outcomes {
        (Ok(first), Ok(second)) => (first, second),
        (Err(payload), other) => resume(payload, other),
        (other, Err(payload)) => resume(payload, other),
    }
}

/// For a join that had no pool, or whose pool gave `status`. Out of line, to keep each recursive frame small.
///
/// # Safety
/// Each function matches its half, which only that call of `libpool_join` has seen.
#[cold]
unsafe fn run_without_pool(status: Option<sys::libpool_status_t>, halves: [(RunHalf, *mut c_void); 2]) {
    if !matches!(status.map(check), None | Some(Err(Error::Forked))) {
        // A half returns 0 and never unwinds, so the contract rules this out. An outcome might be missing.
        process::abort();
    }
    for (run, half) in halves {
        // SAFETY: an inherited pool has run neither half.
        unsafe { run(half) };
    }
}

#[cold]
fn resume<T>(payload: Box<dyn std::any::Any + Send>, other_outcome: T) -> ! {
    // Dropped first, since a destructor that panics during the unwinding would abort the process.
    contain(|| drop(other_outcome));
    panic::resume_unwind(payload)
}

/// # Fork and join
impl PoolRef {
    /// Calls both closures, perhaps in parallel, and returns both values. They may borrow, and nothing is allocated.
    ///
    /// The caller runs `first`, while `second` is on offer to free workers. If none takes it, the caller runs it
    /// afterwards. A join works on any pool and from any thread, and is never refused: on a serial, shut-down or
    /// inherited pool, the caller runs both. Hooks and statistics do not see it. Both halves see an
    /// [interrupt](crate::current) of the calling task.
    ///
    /// ```
    /// fn sum(pool: &libpool::PoolRef, numbers: &[u64]) -> u64 {
    ///     if numbers.len() <= 1000 {
    ///         return numbers.iter().sum();
    ///     }
    ///     let (left, right) = numbers.split_at(numbers.len() / 2);
    ///     let (left, right) = pool.join(|| sum(pool, left), || sum(pool, right));
    ///     left + right
    /// }
    /// let pool = libpool::Pool::stealing(0)?;
    /// assert_eq!(sum(&pool, &vec![2; 50_000]), 100_000);
    /// # Ok::<(), libpool::Error>(())
    /// ```
    ///
    /// # Panics
    /// Both halves always run. If one panics, the panic continues here once both are over. If both do, it is that of
    /// `first`.
    #[inline]
    pub fn join<A, B: Send>(&self, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
        join(Some(self), first, second)
    }
}
