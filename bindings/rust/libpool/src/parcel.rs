//! Where a job and its outcome lie while the library holds them, and the C callbacks that find them there.
//!
//! A job's type decides its [`Carriage`], so every `match` on that is resolved at compile time. The library may move a
//! waiting job by copying its bytes, which is all that a move is in Rust.

use std::ffi::c_void;
use std::mem::{self, align_of, needs_drop, size_of, ManuallyDrop, MaybeUninit};
use std::os::raw::c_int;
use std::ptr;

use crate::ffi::contain;
use crate::job::{self, Ending, Job};
use crate::{sys, TaskOptions};

/// A task's `arg`. It has the ABI of a pointer, but may hold a closure's padding, which no Rust pointer may.
pub(crate) type Arg = MaybeUninit<*mut c_void>;
pub(crate) type Call = unsafe extern "C" fn(Arg, *mut *mut c_void) -> c_int;

/// Memory that is aligned as the library's copy of an argument is.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct CopyUnit([u8; 16]);

/// A future keeps its copy until its last release, while a box is freed as soon as its task ends.
const LARGEST_COPIED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Carriage {
    /// `arg` is the job itself, which has one run, no destructor and no outcome.
    InArg,
    /// The library's copy is the job, which has one run and no destructor. Its outcome then overwrites it.
    Plain,
    /// The library's copy is a [`Tracked`].
    Tracked,
    /// `arg` is a `Box<Option<J>>`, and the outcome gets a box of its own.
    Boxed,
}

/// What a future's result points to. The future owns it until its last release, and a join only empties it.
type Stored<J> = Option<<J as Job>::Outcome>;

struct Tracked<J: Job> {
    /// The last run may take it, and `destroy_arg` drops what is left: it is dropped once whether it ran or not.
    job: Option<J>,
    outcome: MaybeUninit<Stored<J>>,
}

/// A job that is ready to be submitted. It has no destructor: the library accepts it, or else it must be unpacked.
#[repr(C)]
pub(crate) union Parcel<J: Job> {
    arg: Arg,
    plain: ManuallyDrop<J>,
    tracked: ManuallyDrop<Tracked<J>>,
    boxed: *mut Option<J>,
}

impl<J: Job> Parcel<J> {
    const HAS_OUTCOME: bool = size_of::<Stored<J>>() != 0;

    const CARRIAGE: Carriage = if size_of::<Self>() > LARGEST_COPIED || align_of::<Self>() > align_of::<CopyUnit>() {
        Carriage::Boxed
    } else if needs_drop::<J>() || J::REPEATS {
        Carriage::Tracked
    } else if Self::HAS_OUTCOME || size_of::<J>() > size_of::<Arg>() || align_of::<J>() > align_of::<Arg>() {
        Carriage::Plain
    } else {
        Carriage::InArg
    };

    #[inline]
    pub(crate) fn pack(job: J) -> Self {
        match Self::CARRIAGE {
            Carriage::InArg | Carriage::Plain => Self { plain: ManuallyDrop::new(job) },
            Carriage::Tracked => {
                Self { tracked: ManuallyDrop::new(Tracked { job: Some(job), outcome: MaybeUninit::uninit() }) }
            }
            Carriage::Boxed => Self { boxed: Box::into_raw(Box::new(Some(job))) },
        }
    }

    /// # Safety
    /// The library has not accepted the parcel.
    #[inline]
    pub(crate) unsafe fn unpack(self) -> J {
        // SAFETY: the mirror of `pack`.
        unsafe {
            match Self::CARRIAGE {
                Carriage::InArg | Carriage::Plain => ManuallyDrop::into_inner(self.plain),
                Carriage::Tracked => job::take(&mut ManuallyDrop::into_inner(self.tracked).job),
                Carriage::Boxed => job::take(&mut Box::from_raw(self.boxed)),
            }
        }
    }

    /// The `arg` to submit, which may point to `self`.
    #[inline]
    pub(crate) fn arg(&self) -> Arg {
        match Self::CARRIAGE {
            // SAFETY: any bytes are a valid `Arg`.
            Carriage::InArg | Carriage::Boxed => unsafe { self.arg },
            Carriage::Plain | Carriage::Tracked => Arg::new(self as *const Self as *mut c_void),
        }
    }

    /// The task that carries such a parcel, but for its `arg`.
    #[inline]
    pub(crate) fn describe(options: TaskOptions<'_>) -> sys::libpool_task_t {
        let arg_size = match Self::CARRIAGE {
            Carriage::InArg | Carriage::Boxed => 0,
            Carriage::Plain => size_of::<J>().max(size_of::<Stored<J>>()).max(1),
            Carriage::Tracked => size_of::<Tracked<J>>(),
        };
        let has_destructor = matches!(Self::CARRIAGE, Carriage::Tracked | Carriage::Boxed);
        sys::libpool_task_t {
            // SAFETY: `Arg` and a pointer have the same ABI.
            call: unsafe { mem::transmute::<Call, sys::libpool_call_fn>(Self::call) },
            destroy_arg: has_destructor.then_some(Self::destroy_arg),
            destroy_result: if Self::HAS_OUTCOME { Some(Self::destroy_result) } else { J::marker() },
            arg_size: arg_size as u64,
            ..options.to_raw()
        }
    }

    /// The task's function, if that and `arg` are all that the task needs.
    #[inline]
    pub(crate) fn lone_call() -> Option<Call> {
        (Self::CARRIAGE == Carriage::InArg && J::marker().is_none()).then_some(Self::call)
    }

    unsafe extern "C" fn call(arg: Arg, result: *mut *mut c_void) -> c_int {
        // SAFETY: `arg` is as the carriage says. Runs never overlap, and a job that is read out has a single run.
        let run = || unsafe {
            match Self::CARRIAGE {
                Carriage::InArg => J::run(&mut Some(arg.as_ptr().cast::<J>().read())),
                Carriage::Plain => J::run(&mut Some(arg.assume_init().cast::<J>().read())),
                Carriage::Tracked => J::run(&mut (*arg.assume_init().cast::<Tracked<J>>()).job),
                Carriage::Boxed => J::run(&mut *arg.assume_init().cast()),
            }
        };
        let (ending, outcome) = contain(run).unwrap_or((Ending::Failed, None));
        if outcome.is_some() {
            // SAFETY: only a last run has an outcome, and the library passes a place for the result.
            unsafe { result.write(Self::store(arg.assume_init(), outcome).cast()) };
        }
        ending as c_int
    }

    /// # Safety
    /// `arg` is that of a task whose last run has returned.
    #[inline]
    unsafe fn store(arg: *mut c_void, outcome: Stored<J>) -> *mut Stored<J> {
        // SAFETY: the copy has room for the outcome, and stays where it is until the future's last release.
        unsafe {
            let place: *mut Stored<J> = match Self::CARRIAGE {
                Carriage::Plain => arg.cast(),
                Carriage::Tracked => ptr::addr_of_mut!((*arg.cast::<Tracked<J>>()).outcome).cast(),
                Carriage::InArg | Carriage::Boxed => return Box::into_raw(Box::new(outcome)),
            };
            place.write(outcome);
            place
        }
    }

    unsafe extern "C" fn destroy_arg(arg: *mut c_void) {
        // SAFETY: the library calls this once, after the last run.
        contain(|| unsafe {
            match Self::CARRIAGE {
                Carriage::Boxed => drop(Box::<Option<J>>::from_raw(arg.cast())),
                _ => ptr::addr_of_mut!((*arg.cast::<Tracked<J>>()).job).drop_in_place(),
            }
        });
    }

    unsafe extern "C" fn destroy_result(result: *mut c_void) {
        // SAFETY: the library calls this once for each outcome that `store` gave.
        contain(|| unsafe {
            match Self::CARRIAGE {
                Carriage::Boxed => drop(Box::<Stored<J>>::from_raw(result.cast())),
                _ => result.cast::<Stored<J>>().drop_in_place(),
            }
        });
    }
}
