//! Loops split over the caller and the pool's workers.

use std::ffi::c_void;
use std::ops::Range;
use std::os::raw::c_int;
use std::slice;
use std::sync::Mutex;

use crate::error::check;
use crate::ffi::{catch, contain, lock};
use crate::{current, sys, Error, JoinError, PoolRef};

struct Loop<F, E> {
    body: F,
    /// The first error or panic.
    stop: Mutex<Option<Result<E, JoinError>>>,
}

unsafe extern "C" fn run_range<F, E>(state: *mut c_void, begin: usize, end: usize) -> c_int
where
    F: Fn(Range<usize>) -> Result<(), E>,
{
    // SAFETY: the loop's state outlives the call of `libpool_parallel_for`, which outlives this one.
    let state = unsafe { &*state.cast::<Loop<F, E>>() };
    let stop = match catch(|| (state.body)(begin..end)) {
        Ok(Ok(())) => return 0,
        Ok(Err(error)) => Ok(error),
        Err(payload) => Err(JoinError::panicked(payload)),
    };
    // A later stop is dropped here, and its destructor may panic.
    contain(|| {
        let mut first = lock(&state.stop);
        // An error must not hide a panic.
        if first.is_none() || (stop.is_err() && matches!(*first, Some(Ok(_)))) {
            *first = Some(stop);
        }
    });
    1
}

/// The start of a slice whose disjoint parts go to several threads.
struct SliceStart<T>(*mut T);

// SAFETY: each element is reached by one thread only, as if it had been sent there.
unsafe impl<T: Send> Sync for SliceStart<T> {}

impl<T> SliceStart<T> {
    /// # Safety
    /// `range` is within the slice, which outlives the part, and overlaps no other part.
    unsafe fn part<'part>(&self, range: Range<usize>) -> &'part mut [T] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.0.add(range.start), range.len()) }
    }
}

/// # Parallel loops
///
/// These run on the caller and on workers, may borrow, and return when no call is left running. A full pool never
/// refuses them. `grain` is the length of a range; 0 lets the pool choose. A panic stops the loop, and is its error.
///
/// Every range sees an [interrupt](crate::current) of the calling task, and the pool's `shutdown_now`.
impl PoolRef {
    /// Calls `body` on disjoint ranges that cover `0..count`. A range that is told of an interrupt stops the loop
    /// with [`Error::Interrupted`].
    pub fn parallel_for(
        &self,
        count: usize,
        grain: usize,
        body: impl Fn(Range<usize>) + Sync,
    ) -> Result<(), JoinError> {
        self.try_parallel_for(count, grain, |range| {
            body(range);
            if current::was_told_of_interrupt() {
                Err(Error::Interrupted)
            } else {
                Ok(())
            }
        })?
        .map_err(JoinError::from)
    }

    /// As [`parallel_for`](Self::parallel_for), but the first error of `body` stops the loop and is the inner result.
    /// A range that returns `Ok` has succeeded, even after an interrupt.
    pub fn try_parallel_for<E, F>(&self, count: usize, grain: usize, body: F) -> Result<Result<(), E>, JoinError>
    where
        F: Fn(Range<usize>) -> Result<(), E> + Sync,
        E: Send,
    {
        let state = Loop { body, stop: Mutex::new(None) };
        let arg = &state as *const Loop<F, E> as *mut c_void;
        // SAFETY: `run_range` matches the state, which the bounds make fit to share.
        let status = unsafe { sys::libpool_parallel_for(self.as_raw(), count, grain, Some(run_range::<F, E>), arg) };
        let stop = lock(&state.stop).take();
        match stop {
            Some(stop) => stop.map(Err),
            None => Ok(Ok(check(status)?)),
        }
    }

    /// Calls `body` on disjoint parts that cover `items`, each with the index of its first item.
    pub fn parallel_for_mut<T: Send>(
        &self,
        items: &mut [T],
        grain: usize,
        body: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<(), JoinError> {
        let count = items.len();
        let start = SliceStart(items.as_mut_ptr());
        // SAFETY: the ranges are disjoint and within `0..count`, and `items` stays borrowed until the last returns.
        self.parallel_for(count, grain, |range| body(range.start, unsafe { start.part(range) }))
    }
}
