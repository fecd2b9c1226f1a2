//! How a Rust value becomes a C task's `call`, `arg` and `destroy_arg`.
//!
//! A job that fits in a pointer and has no destructor travels in `arg` itself. Any other lives in a slot as an
//! `Option`: running takes it out, and `destroy_arg` drops what is left, so it is dropped once whether it ran or not.

use std::ffi::c_void;
use std::mem::{self, align_of, needs_drop, size_of, MaybeUninit};
use std::os::raw::c_int;
use std::{ptr, thread};

use crate::error::check;
use crate::ffi::{catch, contain};
use crate::{current, slot, sys, PoolRef, Rejected, TaskOptions};

/// A task's `arg`. It has the ABI of a pointer, but may hold a closure's padding, which no Rust pointer may.
pub(crate) type Arg = MaybeUninit<*mut c_void>;
pub(crate) type Call = unsafe extern "C" fn(Arg, *mut *mut c_void) -> c_int;

/// What one run reports to the library.
pub(crate) struct Ending {
    pub(crate) code: c_int,
    pub(crate) result: *mut c_void,
}

impl Ending {
    pub(crate) const SUCCEEDED: Self = Self { code: 0, result: ptr::null_mut() };
    pub(crate) const FAILED: Self = Self { code: 1, result: ptr::null_mut() };
    /// The library reports this as cancelled or expired. Its code is one that a C task is unlikely to use.
    pub(crate) const CUT_SHORT: Self = Self { code: c_int::MIN, result: ptr::null_mut() };

    /// For a closure that has just returned.
    #[inline]
    pub(crate) fn returned() -> Self {
        if current::was_told_of_interrupt() {
            Self::CUT_SHORT
        } else {
            Self::SUCCEEDED
        }
    }

    #[inline]
    pub(crate) fn is_cut_short(&self) -> bool {
        self.code == Self::CUT_SHORT.code
    }
}

/// Calls a closure, and gives its ending and the outcome that a join should see.
#[inline]
pub(crate) fn run_for_value<T>(task: impl FnOnce() -> T) -> (Ending, Option<thread::Result<T>>) {
    let outcome = catch(task);
    let ending = if outcome.is_ok() { Ending::returned() } else { Ending::FAILED };
    // A zero-sized value would pass for a finished task's.
    let is_misleading = ending.is_cut_short() && size_of::<T>() == 0;
    (ending, (!is_misleading).then_some(outcome))
}

pub(crate) trait Job: Send + Sized {
    /// Whether it keeps state between runs, and so needs a slot.
    const REPEATS: bool = false;

    fn destroy_result() -> sys::libpool_destroy_fn {
        None
    }

    /// `job` is `Some` at the first run. A panic that escapes counts as [`Ending::FAILED`].
    fn run(job: &mut Option<Self>) -> Ending;
}

/// Takes a job that runs once.
#[inline]
pub(crate) fn take<J>(job: &mut Option<J>) -> J {
    job.take().expect("libpool runs a task once")
}

fn fits_in_arg<J: Job>() -> bool {
    size_of::<J>() <= size_of::<Arg>() && align_of::<J>() <= align_of::<Arg>() && !needs_drop::<J>() && !J::REPEATS
}

fn pack<J: Job>(job: J) -> Arg {
    if fits_in_arg::<J>() {
        let mut arg = Arg::zeroed();
        // SAFETY: the size and the alignment fit.
        unsafe { arg.as_mut_ptr().cast::<J>().write(job) };
        arg
    } else {
        Arg::new(slot::store(Some(job)).cast())
    }
}

/// # Safety
/// `arg` came from `pack::<J>`, and is not used again.
unsafe fn unpack<J: Job>(arg: Arg) -> Option<J> {
    // SAFETY: the mirror of `pack`.
    unsafe {
        if fits_in_arg::<J>() {
            Some(arg.as_ptr().cast::<J>().read())
        } else {
            slot::take(arg.assume_init().cast())
        }
    }
}

unsafe extern "C" fn call<J: Job>(arg: Arg, result: *mut *mut c_void) -> c_int {
    // SAFETY: `arg` is a packed `J`. Runs never overlap, and one that fits in `arg` has a single run.
    let ending = contain(|| unsafe {
        if fits_in_arg::<J>() {
            J::run(&mut unpack(arg))
        } else {
            J::run(&mut *arg.assume_init().cast())
        }
    })
    .unwrap_or(Ending::FAILED);
    if !ending.result.is_null() {
        // SAFETY: the library passes a place for the result.
        unsafe { result.write(ending.result) };
    }
    ending.code
}

unsafe extern "C" fn destroy_arg<J: Job>(arg: *mut c_void) {
    // SAFETY: the library calls this once, after the last run.
    contain(|| drop(unsafe { unpack::<J>(Arg::new(arg)) }));
}

fn describe<J: Job>(options: TaskOptions<'_>) -> sys::libpool_task_t {
    sys::libpool_task_t {
        // SAFETY: `Arg` and a pointer have the same ABI.
        call: unsafe { mem::transmute::<Call, sys::libpool_call_fn>(call::<J>) },
        destroy_arg: (!fits_in_arg::<J>()).then_some(destroy_arg::<J>),
        destroy_result: J::destroy_result(),
        ..options.to_raw()
    }
}

/// Submits `task` with `arg` in place of its own.
///
/// # Safety
/// That of `libpool_submit_task`.
#[inline]
pub(crate) unsafe fn submit_raw(
    pool: &PoolRef,
    task: sys::libpool_task_t,
    arg: Arg,
    future: *mut *mut sys::libpool_future_t,
) -> sys::libpool_status_t {
    let mut task = MaybeUninit::new(task);
    // SAFETY: Rust never reads the task again, so its `arg` need not be a valid pointer.
    unsafe {
        ptr::addr_of_mut!((*task.as_mut_ptr()).arg).cast::<Arg>().write(arg);
        sys::libpool_submit_task(pool.as_raw(), task.as_ptr(), future)
    }
}

/// Offers a job to `submit`, and takes it back unless that accepts it.
#[inline]
fn offer<J: Job>(job: J, submit: impl FnOnce(Arg) -> sys::libpool_status_t) -> Result<(), Rejected<J>> {
    let arg = pack(job);
    // SAFETY: a task that is not accepted gets no callback, and its arg is still the caller's.
    check(submit(arg)).map_err(|error| Rejected::new(error, take(&mut unsafe { unpack(arg) })))
}

/// # Safety
/// The task ends before anything that `job` borrows. `future` is null or a place for one.
#[inline]
pub(crate) unsafe fn submit<J: Job>(
    pool: &PoolRef,
    options: TaskOptions<'_>,
    job: J,
    future: *mut *mut sys::libpool_future_t,
) -> Result<(), Rejected<J>> {
    // SAFETY: the callbacks match the packed job, which is `Send`.
    offer(job, |arg| unsafe { submit_raw(pool, describe::<J>(options), arg, future) })
}

/// As `submit` with default options and no future, through the shortest call that can carry the job.
#[inline]
pub(crate) fn execute<J: Job + 'static>(pool: &PoolRef, job: J) -> Result<(), Rejected<J>> {
    type Submit = unsafe extern "C" fn(*mut sys::libpool_t, Call, Arg, *mut *mut sys::libpool_future_t) -> i32;

    if !fits_in_arg::<J>() || J::destroy_result().is_some() {
        // SAFETY: the job borrows nothing.
        return unsafe { submit(pool, TaskOptions::new(), job, ptr::null_mut()) };
    }
    // SAFETY: as in `submit`; the two signatures differ only in `Arg` for a pointer.
    offer(job, |arg| unsafe {
        let submit = mem::transmute::<*const (), Submit>(sys::libpool_submit as *const ());
        submit(pool.as_raw(), call::<J>, arg, ptr::null_mut())
    })
}

/// Submits the jobs in order, and gives back those from the first that is not accepted.
pub(crate) fn execute_batch<J: Job + 'static>(
    pool: &PoolRef,
    options: TaskOptions<'_>,
    jobs: Vec<J>,
) -> Result<(), Rejected<Vec<J>>> {
    let args: Vec<Arg> = jobs.into_iter().map(pack).collect();
    let mut accepted = 0;
    // SAFETY: as in `submit` and `offer`, for each element.
    unsafe {
        let task = describe::<J>(options);
        check(sys::libpool_submit_batch(pool.as_raw(), &task, args.as_ptr().cast(), args.len(), &mut accepted))
            .map_err(|error| Rejected::new(error, args[accepted..].iter().filter_map(|arg| unpack(*arg)).collect()))
    }
}
