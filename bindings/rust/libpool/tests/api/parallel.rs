use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use libpool::{Error, Pool};

use crate::support::*;

#[test]
fn every_item_is_visited_once_with_its_index() {
    let pool = Pool::fixed(3).unwrap();
    for (count, grain) in [(0, 0), (1, 0), (1000, 7), (1000, usize::MAX), (100_000, 0)] {
        let mut items = vec![0; count];
        pool.parallel_for_mut(&mut items, grain, |start, part| {
            part.iter_mut().zip(start..).for_each(|(item, index)| *item += index + 1);
        })
        .unwrap();
        assert!(items.into_iter().eq(1..=count));
    }
}

#[test]
fn ranges_cover_the_largest_count() {
    let covered = AtomicUsize::new(0);
    let add = |range: std::ops::Range<usize>| {
        covered.fetch_add(range.len(), SeqCst);
    };
    Pool::fixed(2).unwrap().parallel_for(usize::MAX, usize::MAX / 5 + 9, add).unwrap();
    assert_eq!(covered.into_inner(), usize::MAX);
}

#[test]
fn an_error_or_a_panic_stops_an_endless_loop() {
    let pool = Pool::fixed(2).unwrap();
    assert_eq!(pool.try_parallel_for(usize::MAX, 1, |_| Err("stop")).unwrap(), Err("stop"));
    assert_eq!(panic_message(pool.parallel_for(usize::MAX, 1, |_| fail("range"))), "range");
}

#[test]
fn a_loop_runs_on_a_busy_pool_but_not_after_shutdown() {
    let (pool, _blocker) = blocked_pool();
    let calls = Counter::default();
    let count = |_| calls.task()();
    pool.parallel_for(10, 1, count).unwrap();
    pool.shutdown();
    assert_eq!((unfinished(pool.parallel_for(10, 1, count)), calls.get()), (Error::ShutDown, 10));
}
