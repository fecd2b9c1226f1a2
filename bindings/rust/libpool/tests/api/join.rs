use std::panic::{catch_unwind, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;

use libpool::{current, Error, Group, Pool, PoolRef, TaskOptions};

use crate::support::*;

fn sort(pool: &PoolRef, items: &mut [u32]) {
    if items.len() > 1 {
        let (low, _, high) = items.select_nth_unstable(items.len() / 3);
        pool.join(|| sort(pool, low), || sort(pool, high));
    }
}

fn fib(n: u32) -> u32 {
    if n < 2 {
        return n;
    }
    let (left, right) = current::join(|| fib(n - 1), || fib(n - 2));
    left + right
}

fn message_of<T>(join: impl FnOnce() -> T) -> &'static str {
    *catch_unwind(AssertUnwindSafe(join)).err().expect("no panic came").downcast().unwrap()
}

/// Holds the first half back until a worker has started the second.
fn join_stolen<A, B: Send>(pool: &PoolRef, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    let (start, started) = mpsc::channel();
    pool.join(|| (receive(&started), first()).1, move || (start.send(()), second()).1)
}

#[test]
fn joins_nest_and_borrow_on_every_kind_of_pool() {
    let (shut_down, (busy, _blocker)) = (Pool::fixed(2).unwrap(), blocked_pool());
    shut_down.shutdown();
    let others = [Pool::stealing(3), Pool::fixed(3), Pool::cached(3), Pool::single()].map(Result::unwrap);
    for pool in others.iter().chain([&shut_down, &busy]) {
        let mut items: Vec<u32> = (0..5000).map(|index| index * 7919 % 5000).collect();
        sort(pool, &mut items);
        assert!(items.into_iter().eq(0..5000));
    }
}

#[test]
fn the_first_half_stays_on_the_caller_and_need_not_be_send() {
    let (pool, local) = (Pool::stealing(1).unwrap(), Rc::new(5));
    let ((first, local), second) = join_stolen(&pool, || (thread::current().id(), local), || thread::current().id());
    assert_eq!((first, *local), (thread::current().id(), 5));
    assert_ne!(second, first);
    assert_eq!(pool.stats().unwrap().accepted, 0);
}

#[test]
fn a_task_joins_on_its_own_pool_and_any_other_thread_alone() {
    let pool = Pool::stealing(2).unwrap();
    assert_eq!(pool.submit(|| fib(18)).unwrap().join().unwrap(), 2584);
    let meet = || {
        let (start, started) = mpsc::channel();
        current::join(|| receive(&started), move || start.send(current::worker_index()).unwrap()).0
    };
    assert!(pool.submit(meet).unwrap().join().unwrap().is_some());
    assert_eq!(fib(10), 55);
    assert_eq!(message_of(|| current::join(|| (), || fail("alone"))), "alone");
}

#[test]
fn a_panic_continues_only_once_the_other_half_is_over() {
    let (pool, drops) = (Pool::stealing(1).unwrap(), Counter::default());
    let (unwinding, unwound) = mpsc::channel::<()>();
    let first = move || {
        let _unwinding = unwinding;
        fail("first")
    };
    let token = drops.token();
    assert_eq!(message_of(|| join_stolen(&pool, first, move || (unwound.recv().unwrap_err(), token))), "first");
    assert_eq!(drops.get(), 1);
    assert_eq!(message_of(|| join_stolen(&pool, || drops.token(), || fail("second"))), "second");
    assert_eq!(drops.get(), 2);
}

#[test]
fn the_second_half_runs_after_a_panic_and_the_first_panic_wins() {
    let (pool, drops) = (Pool::single().unwrap(), Counter::default());
    let second = || std::panic::resume_unwind(Box::new(drops.token()));
    assert_eq!(message_of(|| pool.join(|| fail("first"), second)), "first");
    assert_eq!(drops.get(), 1);
    assert_eq!(message_of(|| pool.join(|| Bomb(5), || fail("second"))), "second");
}

#[test]
fn closures_and_values_are_dropped_once() {
    let (pool, drops) = (Pool::stealing(1).unwrap(), Counter::default());
    let half = || {
        let (captured, returned) = (drops.token(), drops.token());
        move || (&captured, returned).1
    };
    let values = (pool.join(half(), half()), join_stolen(&pool, half(), half()));
    assert_eq!(drops.get(), 4);
    drop(values);
    assert_eq!(drops.get(), 8);
}

#[test]
fn both_halves_see_an_interrupt_of_the_calling_task() {
    let (pool, group) = (Pool::stealing(2).unwrap(), Group::new().unwrap());
    let (start, started) = mpsc::channel();
    let sleep = || current::sleep(PATIENCE);
    let task = move || current::with_pool(|pool| join_stolen(pool.unwrap(), || (start.send(()), sleep()).1, sleep));
    let handle = pool.submit_with(TaskOptions::new().group(&group), task).unwrap();
    receive(&started);
    handle.interrupt();
    assert_eq!(handle.join().unwrap(), (Err(Error::Interrupted), Err(Error::Interrupted)));
    assert_eq!(group.wait(), Err(Error::Cancelled));
}
