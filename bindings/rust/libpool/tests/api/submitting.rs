use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;

use libpool::{Error, Pool, TaskOptions, WhenFull};

use crate::support::*;

#[test]
fn closures_of_every_layout_arrive_whole() {
    static SUM: AtomicU64 = AtomicU64::new(0);
    fn add(value: u64) {
        SUM.fetch_add(value, SeqCst);
    }
    #[repr(align(256))]
    struct Aligned(u64);

    let pool = Pool::fixed(2).unwrap();
    let (padded, word, boxed, large, aligned) = ((2_u8, 4_u32), 8_u64 << 32, Box::new(16), [1; 4096], Aligned(32));
    pool.execute(|| add(1)).unwrap();
    pool.execute(move || add(u64::from(padded.0) + u64::from(padded.1))).unwrap();
    pool.execute(move || add(word)).unwrap();
    pool.execute(move || add(*boxed)).unwrap();
    pool.execute(move || add(large.iter().sum())).unwrap();
    pool.execute(move || {
        let aligned = &aligned;
        add(aligned.0 + (aligned as *const Aligned as u64) % 256);
    })
    .unwrap();
    pool.wait_idle().unwrap();
    assert_eq!(SUM.load(SeqCst), 1 + 6 + (8 << 32) + 16 + 4096 + 32);
}

#[test]
fn every_task_of_many_submitters_runs_and_is_dropped_once() {
    let (pool, drops) = (Pool::fixed(4).unwrap(), Counter::default());
    thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| {
                for _ in 0..10_000 {
                    let token = drops.token();
                    pool.execute(|| drop(token)).unwrap();
                }
            });
        }
    });
    pool.wait_idle().unwrap();
    assert_eq!((drops.get(), pool.stats().unwrap().succeeded), (40_000, 40_000));
}

#[test]
fn a_panic_without_a_handle_counts_as_failed_and_spares_the_worker() {
    let pool = Pool::fixed(1).unwrap();
    let worker = pool.submit(|| thread::current().id()).unwrap().join().unwrap();
    pool.execute(|| fail("lost")).unwrap();
    pool.execute(|| drop(Bomb(5))).unwrap();
    assert_eq!(pool.submit(|| thread::current().id()).unwrap().join().unwrap(), worker);
    assert_eq!(pool.stats().unwrap().failed, 2);
}

#[test]
fn a_refused_closure_comes_back_intact() {
    let (pool, _blocker) = blocked_bounded_pool(WhenFull::Reject);
    pool.execute(|| ()).unwrap();

    let (word, drops) = (u64::MAX - 1, Counter::default());
    let rejected = pool.execute(move || assert_eq!(word, u64::MAX - 1)).unwrap_err();
    assert_eq!(rejected.error(), Error::Full);
    rejected.into_task()();

    let token = drops.token();
    let token = pool.submit(|| token).unwrap_err().into_task()();
    assert_eq!(drops.get(), 0);
    drop(token);
    assert_eq!(drops.get(), 1);
}

#[test]
fn errors_convert_to_a_shareable_box_whatever_the_closure_holds() {
    fn submit(pool: &Pool) -> Result<i32, Box<dyn std::error::Error + Send + Sync>> {
        let not_sync = std::cell::Cell::new(1);
        Ok(pool.submit(move || not_sync.get())?.join()?)
    }
    let pool = Pool::new().unwrap();
    assert_eq!(submit(&pool).unwrap(), 1);
    pool.shutdown();
    assert_eq!(submit(&pool).unwrap_err().to_string(), Error::ShutDown.to_string());
    assert_ne!(Error::ShutDown.to_string(), Error::Full.to_string());
}

#[test]
fn a_batch_gives_back_the_tasks_from_the_first_refusal() {
    let (pool, blocker) = blocked_bounded_pool(WhenFull::Reject);
    let (send, sent) = mpsc::channel();
    let tasks = (0..4).map(|number| {
        let send = send.clone();
        move || send.send(number).unwrap()
    });
    let rejected = pool.execute_batch(TaskOptions::new(), tasks).unwrap_err();
    assert_eq!(rejected.error(), Error::Full);
    drop(blocker);
    pool.execute_batch(TaskOptions::new().when_full(WhenFull::Block), rejected.into_task()).unwrap();
    pool.execute_batch(TaskOptions::new(), Vec::<fn()>::new()).unwrap();
    pool.wait_idle().unwrap();
    assert_eq!(sent.try_iter().collect::<Vec<_>>(), [0, 1, 2, 3]);
}

#[test]
fn caller_runs_unless_the_task_forbids_it() {
    let (pool, _blocker) = blocked_bounded_pool(WhenFull::CallerRuns);
    pool.execute(|| ()).unwrap();
    assert_eq!(pool.submit(|| thread::current().id()).unwrap().join().unwrap(), thread::current().id());
    assert_eq!(panic_message(pool.submit(|| fail("inline")).unwrap().join()), "inline");
    assert_eq!(pool.execute_with(TaskOptions::new().never_inline(), || ()).unwrap_err().error(), Error::Full);
    assert_eq!(pool.stats().unwrap().caller_ran, 2);
}

#[test]
fn discarded_closures_are_dropped() {
    let (pool, blocker) = blocked_bounded_pool(WhenFull::Discard);
    let drops = Counter::default();
    let oldest = pool.submit(drops.unrun_task()).unwrap();
    pool.execute(drops.unrun_task()).unwrap();
    assert_eq!(drops.get(), 1);
    let newest = pool.submit_with(TaskOptions::new().when_full(WhenFull::DiscardOldest), || 7).unwrap();
    assert_eq!((unfinished(oldest.join()), drops.get()), (Error::Discarded, 2));
    drop(blocker);
    assert_eq!(newest.join().unwrap(), 7);
}

#[test]
fn a_zero_block_timeout_does_not_mean_forever() {
    let (pool, _blocker) = blocked_bounded_pool(WhenFull::Block);
    pool.execute(|| ()).unwrap();
    let options = TaskOptions::new().block_timeout(std::time::Duration::ZERO);
    assert_eq!(pool.execute_with(options, || ()).unwrap_err().error(), Error::Timeout);
}
