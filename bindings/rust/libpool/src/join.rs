//! Fork and join: two closures that may run in parallel, and that live on the caller's stack.

use std::any::Any;
use std::ffi::c_void;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::raw::c_int;
use std::{panic, process, ptr, thread};

use crate::error::check;
use crate::ffi::{catch, contain};
use crate::{sys, Error, PoolRef};

/// A closure, which `run` turns into its value or its panic. A join that goes well looks at no tag but the C status.
struct Half<F, R> {
    task: ManuallyDrop<F>,
    /// Written by a run that does not panic.
    value: MaybeUninit<R>,
    panic: ManuallyDrop<Option<Box<dyn Any + Send>>>,
}

impl<F: FnOnce() -> R, R> Half<F, R> {
    #[inline]
    fn new(task: F) -> Self {
        Self { task: ManuallyDrop::new(task), value: MaybeUninit::uninit(), panic: ManuallyDrop::new(None) }
    }

    /// Returns 1 after a panic.
    ///
    /// # Safety
    /// `half` is a `Self` that has not run, and no other thread uses it.
    unsafe extern "C" fn run(half: *mut c_void) -> c_int {
        // SAFETY: the caller's promise.
        let half = unsafe { &mut *half.cast::<Self>() };
        // SAFETY: this is the half's one run.
        match catch(unsafe { ManuallyDrop::take(&mut half.task) }) {
            Ok(value) => {
                half.value.write(value);
                0
            }
            Err(payload) => {
                half.panic = ManuallyDrop::new(Some(payload));
                1
            }
        }
    }

    /// # Safety
    /// The half has run, and is not used again.
    unsafe fn take_outcome(&mut self) -> thread::Result<R> {
        // SAFETY: the caller's promise.
        self.panic.take().map_or_else(|| Ok(unsafe { self.value.assume_init_read() }), Err)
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
    // SAFETY: the functions match the halves, and only the second can go to another thread. OK means that both have
    // returned 0, and so have written their values.
    unsafe {
        let status = pool.map(|pool| {
            sys::libpool_join(pool.as_raw(), Some(Half::<F, A>::run), first_arg, Some(Half::<S, B>::run), second_arg)
        });
        if status == Some(sys::LIBPOOL_OK as i32) {
            (first.value.assume_init_read(), second.value.assume_init_read())
        } else {
            conclude(status, &mut first, &mut second)
        }
    }
}

/// Ends a join that had no pool, or whose status was not OK. Out of line, to keep each recursive frame small.
///
/// # Safety
/// `status` is that of the one `libpool_join` that has seen the halves, if any has. They are not used again.
#[cold]
#[inline(never)]
unsafe fn conclude<A, B, F: FnOnce() -> A, S: FnOnce() -> B>(
    status: Option<sys::libpool_status_t>,
    first: &mut Half<F, A>,
    second: &mut Half<S, B>,
) -> (A, B) {
    // SAFETY: both halves have run if the join failed, and neither has if there was no pool or an inherited one.
    let outcomes = unsafe {
        match status.map(check) {
            Some(Err(Error::Failed)) => {}
            None | Some(Err(Error::Forked)) => {
                Half::<F, A>::run(ptr::addr_of_mut!(*first).cast());
                Half::<S, B>::run(ptr::addr_of_mut!(*second).cast());
            }
            // A half never unwinds, so the contract rules this out. An outcome might be missing.
            Some(_) => process::abort(),
        }
        (first.take_outcome(), second.take_outcome())
    };
    match outcomes {
        (Ok(first), Ok(second)) => (first, second),
        (Err(payload), other) => resume(payload, other),
        (other, Err(payload)) => resume(payload, other),
    }
}

fn resume<T>(payload: Box<dyn Any + Send>, other_outcome: T) -> ! {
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
