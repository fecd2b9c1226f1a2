//! Closures and values of every layout, through every way of ending: each arrives whole and is dropped once.

use std::mem::{align_of, needs_drop};
use std::ops::ControlFlow;
use std::time::Duration;

use libpool::{Completions, Error, Group, Period, Pool, TaskOptions, WhenFull};

use crate::support::*;

/// Bytes that can tell whether they have arrived whole, with the alignment of `A`.
#[derive(Debug)]
struct Cargo<A, const N: usize>([A; 0], [u8; N]);

#[derive(Debug)]
#[repr(align(16))]
struct Align16;

#[derive(Debug)]
#[repr(align(32))]
struct Align32;

trait Payload: std::fmt::Debug + Send + 'static {
    fn new() -> Self;
    fn is_whole(&self) -> bool;
}

impl<A: std::fmt::Debug + Send + 'static, const N: usize> Payload for Cargo<A, N> {
    fn new() -> Self {
        Self([], std::array::from_fn(|index| (index % 251) as u8 + 1))
    }

    fn is_whole(&self) -> bool {
        self.1 == Self::new().1 && (self as *const Self as usize).trailing_zeros() >= align_of::<A>().trailing_zeros()
    }
}

#[derive(Default)]
struct Counts {
    closures: Counter,
    closure_drops: Counter,
    whole_runs: Counter,
    values: Counter,
    value_drops: Counter,
}

/// Makes closures that capture a `P` and a `W`, which gives them a destructor or not, and that return a `V`.
struct Case<P, W, V> {
    counts: &'static Counts,
    witness: fn(&Counter) -> W,
    payloads: std::marker::PhantomData<(P, V)>,
}

impl<P: Payload, W: Send + 'static, V: Payload> Case<P, W, V> {
    fn repeatable(&self) -> impl FnMut() -> (V, Token) + Send + 'static {
        self.counts.closures.add();
        let captured = (self.counts, P::new(), (self.witness)(&self.counts.closure_drops));
        move || {
            let (counts, payload, _witness) = &captured;
            assert!(payload.is_whole());
            counts.whole_runs.add();
            counts.values.add();
            (V::new(), counts.value_drops.token())
        }
    }

    fn detached(&self) -> impl FnOnce() + Send + 'static {
        let mut task = self.repeatable();
        move || drop(task())
    }

    fn panicking(&self) -> impl FnOnce() -> (V, Token) + Send + 'static {
        let mut task = self.repeatable();
        move || {
            let _value = task();
            fail("midway")
        }
    }

    /// Checks that `ending` leaves no closure or value behind, once its pools are gone.
    fn check(&self, name: &str, runs: usize, ending: impl FnOnce()) {
        let (counts, case) = (self.counts, std::any::type_name::<Self>());
        let runs_before = counts.whole_runs.get();
        ending();
        assert_eq!(counts.whole_runs.get() - runs_before, runs, "runs, {name}, {case}");
        assert_eq!(counts.value_drops.get(), counts.values.get(), "values, {name}, {case}");
        if needs_drop::<W>() {
            assert_eq!(counts.closure_drops.get(), counts.closures.get(), "closures, {name}, {case}");
        }
    }

    fn end_by_running(&self) {
        for create in [Pool::fixed, Pool::stealing] {
            self.check("executed", 101, || {
                let pool = create(2).unwrap();
                pool.execute(self.detached()).unwrap();
                pool.execute_batch(TaskOptions::new(), (0..100).map(|_| self.detached())).unwrap();
            });
            self.check("joined, abandoned and collected", 4, || {
                let (pool, completions) = (create(2).unwrap(), Completions::new().unwrap());
                let handle = pool.submit(self.repeatable()).unwrap();
                drop(pool.submit(self.repeatable()).unwrap());
                (0..2).for_each(|_| completions.submit(&pool, self.repeatable()).unwrap());
                drop(pool);
                assert!(handle.join().unwrap().0.is_whole());
                assert!(completions.iter().next().unwrap().unwrap().0.is_whole());
            });
        }
        self.check("panicked", 2, || {
            let (pool, task) = (Pool::fixed(1).unwrap(), self.panicking());
            pool.execute(|| drop(task())).unwrap();
            assert_eq!(panic_message(pool.submit(self.panicking()).unwrap().join()), "midway");
        });
        self.check("run by the submitter", 2, || {
            let (pool, _blocker) = full_pool(WhenFull::CallerRuns);
            pool.execute(self.detached()).unwrap();
            assert!(pool.submit(self.repeatable()).unwrap().join().unwrap().0.is_whole());
        });
        self.check("repeated", 3, || {
            let (pool, mut task, mut runs) = (Pool::fixed(1).unwrap(), self.repeatable(), 0);
            let thrice = move || {
                runs += 1;
                Some(task()).filter(|_| runs == 3).map_or(ControlFlow::Continue(()), ControlFlow::Break)
            };
            let handle = pool.repeat_with(TaskOptions::new(), Period::CatchUp(MILLISECOND), thrice).unwrap();
            assert!(handle.join().unwrap().0.is_whole());
        });
    }

    fn end_unrun(&self) {
        self.check("cancelled, expired and dropped with the pool", 0, || {
            let ((pool, _blocker), group) = (blocked_pool(), Group::new().unwrap());
            assert!(pool.submit(self.repeatable()).unwrap().cancel());
            pool.execute_with(TaskOptions::new().group(&group), self.detached()).unwrap();
            group.cancel();
            let expiring = pool.submit_with(TaskOptions::new().timeout(Duration::ZERO), self.repeatable()).unwrap();
            assert_eq!(unfinished(expiring.join()), Error::Expired);
            pool.execute_with(TaskOptions::new().delay(NEVER), self.detached()).unwrap();
        });
        self.check("discarded", 0, || {
            let (pool, _blocker) = full_pool(WhenFull::DiscardOldest);
            pool.execute(self.detached()).unwrap();
            let oldest = pool.submit(self.repeatable()).unwrap();
            pool.execute_with(TaskOptions::new().when_full(WhenFull::Discard), self.detached()).unwrap();
            pool.execute(|| ()).unwrap();
            assert_eq!(unfinished(oldest.join()), Error::Discarded);
        });
    }

    fn come_back(&self) {
        self.check("refused", 5, || {
            let (pool, _blocker) = blocked_bounded_pool(WhenFull::Reject);
            let batch = pool.execute_batch(TaskOptions::new(), (0..3).map(|_| self.detached()));
            batch.unwrap_err().into_task().into_iter().for_each(|task| task());
            pool.execute(self.detached()).unwrap_err().into_task()();
            pool.submit(self.repeatable()).unwrap_err().into_task()();
            pool.submit(self.repeatable()).unwrap_err();
        });
        self.check("reclaimed", 4, || {
            let ((pool, blocker), other) = (blocked_pool(), Pool::fixed(1).unwrap());
            (0..3).for_each(|_| pool.execute(self.detached()).unwrap());
            (0..3).for_each(|_| drop(pool.submit(self.repeatable()).unwrap()));
            let unrun = pool.shutdown_now();
            let refused: Vec<_> = unrun.into_iter().map(|task| task.resubmit(&pool).unwrap_err().into_task()).collect();
            drop((blocker, pool));
            for (index, task) in refused.into_iter().enumerate() {
                match index % 3 {
                    0 => task.run().unwrap(),
                    1 => task.resubmit(&other).unwrap(),
                    _ => drop(task),
                }
            }
        });
    }
}

fn full_pool(when_full: WhenFull) -> (Pool, Blocker) {
    let (pool, blocker) = blocked_bounded_pool(when_full);
    pool.execute(|| ()).unwrap();
    (pool, blocker)
}

fn end_in_every_way<P: Payload, V: Payload>() {
    fn with_witness<P: Payload, W: Send + 'static, V: Payload>(witness: fn(&Counter) -> W) {
        let case = Case::<P, W, V> { counts: Box::leak(Box::default()), witness, payloads: Default::default() };
        case.end_by_running();
        case.end_unrun();
        case.come_back();
    }
    with_witness::<P, Token, V>(Counter::token);
    with_witness::<P, (), V>(|_| ());
}

#[test]
fn closures_of_one_word() {
    end_in_every_way::<Cargo<u8, 0>, Cargo<u8, 0>>();
}

#[test]
fn closures_and_values_that_the_pool_copies() {
    end_in_every_way::<Cargo<u8, 3>, Cargo<Align16, 100>>();
    end_in_every_way::<Cargo<Align16, 240>, Cargo<u8, 1>>();
    end_in_every_way::<Cargo<u8, 600>, Cargo<u8, 300>>();
}

#[test]
fn closures_that_are_too_large_or_too_aligned_to_copy() {
    end_in_every_way::<Cargo<u8, 5000>, Cargo<u8, 1>>();
    end_in_every_way::<Cargo<Align32, 1>, Cargo<u8, 1>>();
}

#[test]
fn values_that_are_too_large_or_too_aligned_to_copy() {
    end_in_every_way::<Cargo<u8, 1>, Cargo<u8, 5000>>();
    end_in_every_way::<Cargo<u8, 1>, Cargo<Align32, 1>>();
}
