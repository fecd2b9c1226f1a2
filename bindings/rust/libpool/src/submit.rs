//! The ways to give a pool a task that borrows nothing.

use std::ops::ControlFlow;
use std::time::Duration;
use std::{ptr, thread};

use crate::ffi::catch;
use crate::job::{self, Ending, Job, NoOutcome};
use crate::{Handle, Period, PoolRef, Rejected, TaskOptions};

/// A closure whose outcome nobody reads.
struct Detached<F>(F);

impl<F: FnOnce() + Send> Job for Detached<F> {
    type Outcome = NoOutcome;

    #[inline]
    fn run(job: &mut Option<Self>) -> (Ending, Option<NoOutcome>) {
        job::take(job).0();
        (Ending::returned(), None)
    }
}

/// A closure whose value or panic becomes its future's result.
pub(crate) struct Returning<F>(pub(crate) F);

impl<T: Send + 'static, F: FnOnce() -> T + Send> Job for Returning<F> {
    type Outcome = thread::Result<T>;

    #[inline]
    fn run(job: &mut Option<Self>) -> (Ending, Option<Self::Outcome>) {
        job::run_for_value(job::take(job).0)
    }
}

/// A closure, and how to call it for one run.
struct Repeating<F, T>(F, fn(&mut F) -> ControlFlow<T>);

impl<T: Send + 'static, F: Send> Job for Repeating<F, T> {
    type Outcome = thread::Result<T>;

    const REPEATS: bool = true;

    fn run(job: &mut Option<Self>) -> (Ending, Option<Self::Outcome>) {
        let Self(task, run_once) = job.as_mut().expect("a repeating job is never taken");
        let outcome = match catch(|| run_once(task)) {
            Ok(ControlFlow::Continue(())) => return (Ending::Succeeded, None),
            Ok(ControlFlow::Break(value)) => Ok(value),
            Err(payload) => Err(payload),
        };
        // Failing is the only way for a periodic task to end itself.
        (Ending::Failed, Some(outcome))
    }
}

/// # Submitting
///
/// A task that is refused comes back in the [`Rejected`] error. One that is accepted is either run or dropped, once.
impl PoolRef {
    /// Runs `task` on the pool, with no handle: the fastest way to submit.
    ///
    /// A panic goes to the panic hook and counts in [`Stats::failed`](crate::Stats::failed). The worker lives on.
    #[inline]
    pub fn execute<F>(&self, task: F) -> Result<(), Rejected<F>>
    where
        F: FnOnce() + Send + 'static,
    {
        job::execute(self, Detached(task)).map_err(|rejected| rejected.map(|job| job.0))
    }

    /// [`execute`](Self::execute), with options.
    pub fn execute_with<F>(&self, options: TaskOptions<'_>, task: F) -> Result<(), Rejected<F>>
    where
        F: FnOnce() + Send + 'static,
    {
        // SAFETY: the task borrows nothing.
        unsafe { job::submit(self, options, Detached(task), ptr::null_mut()) }
            .map_err(|rejected| rejected.map(|job| job.0))
    }

    /// As one [`execute_with`](Self::execute_with) for each task, in order, but faster. Gives back the first that is
    /// refused and all after it.
    pub fn execute_batch<F>(
        &self,
        options: TaskOptions<'_>,
        tasks: impl IntoIterator<Item = F>,
    ) -> Result<(), Rejected<Vec<F>>>
    where
        F: FnOnce() + Send + 'static,
    {
        job::execute_batch(self, options, tasks.into_iter().map(Detached).collect())
            .map_err(|rejected| rejected.map(|jobs| jobs.into_iter().map(|job| job.0).collect()))
    }

    /// Runs `task` on the pool, and returns a handle to join, await or cancel.
    pub fn submit<T, F>(&self, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.submit_with(TaskOptions::new(), task)
    }

    /// [`submit`](Self::submit), with options.
    pub fn submit_with<T, F>(&self, options: TaskOptions<'_>, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        // SAFETY: the task borrows nothing, and its result is an outcome of `T`.
        unsafe { Handle::submit(self, options, Returning(task)) }.map_err(|rejected| rejected.map(|job| job.0))
    }

    /// [`submit`](Self::submit), to start after `delay`.
    pub fn schedule<T, F>(&self, delay: Duration, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.submit_with(TaskOptions::new().delay(delay), task)
    }

    /// Runs `task` now and then each period, until it panics or is cancelled, or the pool shuts down.
    pub fn repeat<F>(&self, period: Period, task: F) -> Result<Handle<()>, Rejected<F>>
    where
        F: FnMut() + Send + 'static,
    {
        let run_once = |task: &mut F| {
            task();
            ControlFlow::Continue(())
        };
        self.submit_repeating(TaskOptions::new(), period, Repeating(task, run_once))
    }

    /// [`repeat`](Self::repeat), with options, for a task that can end itself with a value for its handle.
    ///
    /// Statistics, hooks and groups see a `Break` as [`Error::Failed`](crate::Error::Failed).
    pub fn repeat_with<T, F>(&self, options: TaskOptions<'_>, period: Period, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnMut() -> ControlFlow<T> + Send + 'static,
        T: Send + 'static,
    {
        self.submit_repeating(options, period, Repeating(task, |task| task()))
    }

    fn submit_repeating<T: Send + 'static, F: Send + 'static>(
        &self,
        options: TaskOptions<'_>,
        period: Period,
        job: Repeating<F, T>,
    ) -> Result<Handle<T>, Rejected<F>> {
        match options.period(period) {
            // SAFETY: the task borrows nothing, and its result is an outcome of `T`.
            Ok(options) => unsafe { Handle::submit(self, options, job) }.map_err(|rejected| rejected.map(|job| job.0)),
            Err(error) => Err(Rejected::new(error, job.0)),
        }
    }
}
