//! What each observer sees of a closure that returns after an interrupt.

use std::sync::{mpsc, Barrier};

use libpool::{current, Error, Group, Pool, TaskOptions};

use crate::support::*;

/// Runs `task` in a group that has interrupted it by then. Gives its join and the group's outcome.
fn run_interrupted<T: Send + 'static>(task: fn() -> T) -> (Result<T, Error>, Result<(), Error>) {
    let (pool, group) = (Pool::fixed(1).unwrap(), Group::new().unwrap());
    let ((start, started), (proceed, proceeds)) = (mpsc::channel(), mpsc::channel());
    let member = move || {
        start.send(()).unwrap();
        receive(&proceeds);
        task()
    };
    let handle = pool.submit_with(TaskOptions::new().group(&group), member).unwrap();
    receive(&started);
    group.interrupt();
    proceed.send(()).unwrap();
    (handle.join().map_err(Error::from), group.wait())
}

/// Stops its own pool, and learns of the interrupt.
fn stop(pool: &Pool) -> bool {
    pool.shutdown_now();
    current::is_interrupted()
}

#[test]
fn a_task_that_never_asked_succeeds() {
    assert_eq!(run_interrupted(|| ()), (Ok(()), Ok(())));
}

#[test]
fn a_task_that_was_told_is_cancelled_but_keeps_its_value() {
    assert_eq!(run_interrupted(current::is_interrupted), (Ok(true), Err(Error::Cancelled)));
    assert_eq!(run_interrupted(|| assert!(current::is_interrupted())), (Err(Error::Cancelled), Err(Error::Cancelled)));
}

#[test]
fn a_detached_task_that_sleeps_past_its_timeout_expires() {
    let (pool, group) = (Pool::fixed(1).unwrap(), Group::new().unwrap());
    let options = TaskOptions::new().group(&group).timeout(20 * MILLISECOND);
    pool.execute_with(options, || assert!(current::sleep(PATIENCE).is_err())).unwrap();
    assert_eq!(group.wait(), Err(Error::Expired));
}

#[test]
fn a_scope_reports_a_cut_short_task_that_no_handle_reported() {
    let pool = Pool::fixed(1).unwrap();
    assert_eq!(unfinished(pool.scope(|scope| scope.execute(|| assert!(stop(&pool))).unwrap())), Error::Cancelled);
    let pool = Pool::fixed(1).unwrap();
    assert_eq!(unfinished(pool.scope(|scope| drop(scope.submit(|| stop(&pool)).unwrap()))), Error::Cancelled);
    let pool = Pool::fixed(1).unwrap();
    assert!(pool.scope(|scope| scope.submit(|| stop(&pool)).unwrap().join().unwrap()).unwrap());
}

#[test]
fn interrupting_through_a_scoped_handle_is_no_error() {
    let (pool, started) = (Pool::fixed(1).unwrap(), Barrier::new(2));
    let sleep = || {
        started.wait();
        assert!(current::sleep(PATIENCE).is_err());
    };
    pool.scope(|scope| {
        let handle = scope.submit(sleep).unwrap();
        started.wait();
        assert!(!handle.interrupt());
    })
    .unwrap();
}

#[test]
fn a_told_task_can_run_the_tasks_that_it_reclaimed() {
    let pool = Pool::fixed(1).unwrap();
    pool.schedule(NEVER, || ()).unwrap();
    let own_pool = pool.clone();
    let reclaim = move || {
        let unrun = own_pool.shutdown_now().remove(0);
        (current::is_interrupted(), unrun.run())
    };
    assert_eq!(pool.submit(reclaim).unwrap().join().unwrap(), (true, Ok(())));
}

#[test]
fn a_told_range_stops_a_loop_unless_its_body_can_decide() {
    let pool = Pool::single().unwrap();
    assert_eq!(unfinished(pool.parallel_for(10, 1, |_| assert!(stop(&pool)))), Error::Interrupted);
    let pool = Pool::single().unwrap();
    assert_eq!(pool.try_parallel_for(10, 1, |_| stop(&pool).then_some(()).ok_or("not told")).unwrap(), Ok(()));
}
