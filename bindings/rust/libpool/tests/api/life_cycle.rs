use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

use libpool::{current, sys, Builder, Error, Period, Pool, PoolRef, State, TaskOptions};

use crate::support::*;

#[test]
fn only_the_last_drop_ends_the_pool_and_it_waits_for_the_queue() {
    let (pool, runs) = (Pool::fixed(2).unwrap(), Counter::default());
    drop(pool.clone());
    for _ in 0..1000 {
        pool.execute(runs.task()).unwrap();
    }
    drop(pool);
    assert_eq!(runs.get(), 1000);
}

#[test]
fn shutdown_refuses_new_tasks_and_runs_the_rest() {
    let (pool, blocker) = blocked_pool();
    let queued = pool.submit(|| 1).unwrap();
    assert_eq!(pool.wait_idle_timeout(MILLISECOND), Err(Error::Timeout));
    pool.shutdown();
    assert_eq!(pool.execute(|| ()).unwrap_err().error(), Error::ShutDown);
    assert_eq!(pool.await_termination(MILLISECOND), Err(Error::Timeout));
    let stats = pool.stats().unwrap();
    assert_eq!(
        (stats.state, stats.accepted, stats.running, stats.queued, stats.rejected),
        (State::Shutdown, 2, 1, 1, 1)
    );
    drop(blocker);
    pool.await_termination(PATIENCE).unwrap();
    assert_eq!((queued.join().unwrap(), pool.stats().unwrap().state), (1, State::Terminated));
}

#[test]
fn shutdown_now_returns_every_kind_of_task_in_order_fit_to_run() {
    let (pool, _blocker) = blocked_pool();
    let (send, sent) = mpsc::channel();
    let report = |name: &'static str| {
        let send = send.clone();
        move || send.send(name).unwrap()
    };
    let delayed = TaskOptions::new().delay(NEVER);
    pool.execute_with(delayed, report("delayed")).unwrap();
    pool.execute(report("executed")).unwrap();
    let handle = pool.submit(report("submitted")).unwrap();
    let repeating = report("repeating");
    let run_once = move || {
        repeating();
        ControlFlow::<()>::Continue(())
    };
    pool.repeat_with(TaskOptions::new().delay(NEVER / 2), Period::FixedRate(NEVER), run_once).unwrap();
    let small = 5_u8;
    pool.execute(move || {
        if small == 5 {
            fail("small")
        }
    })
    .unwrap();

    let unrun = pool.shutdown_now();
    assert_eq!((unfinished(handle.join()), pool.stats().unwrap().state), (Error::Cancelled, State::Stop));
    let results: Vec<_> = unrun.into_iter().map(|task| task.run()).collect();
    assert_eq!(results, [Ok(()), Ok(()), Err(Error::Failed), Ok(()), Ok(())]);
    assert_eq!(sent.try_iter().collect::<Vec<_>>(), ["executed", "submitted", "repeating", "delayed"]);
}

#[test]
fn an_unrun_task_can_be_dropped_or_moved_to_another_pool() {
    let (pool, _blocker) = blocked_pool();
    let (drops, runs) = (Counter::default(), Counter::default());
    let (token, run) = (drops.token(), runs.task());
    pool.execute(drops.unrun_task()).unwrap();
    pool.submit(move || (run(), token)).unwrap();
    let mut unrun = pool.shutdown_now();
    let rejected = unrun.pop().unwrap().resubmit(&pool).unwrap_err();
    assert_eq!((rejected.error(), drops.get()), (Error::ShutDown, 0));
    rejected.into_task().resubmit(&Pool::fixed(1).unwrap()).unwrap();
    assert_eq!((runs.get(), drops.get()), (1, 1));
    drop(unrun);
    assert_eq!(drops.get(), 2);
}

/// Has `give_away` move the last handle into the pool while its worker is held, and waits for the pool to end.
fn ends_by_itself(give_away: impl FnOnce(&Pool, Pool)) {
    let ((terminate, terminated), exits) = (mpsc::channel(), Counter::default());
    let builder = Pool::builder().core_threads(1).on_worker_exit(exits.task());
    let pool = builder.on_terminated(move || terminate.send(()).unwrap()).build().unwrap();
    let blocker = block_worker(&pool);
    give_away(&pool, pool.clone());
    let later = pool.submit(|| 1).unwrap();
    drop(pool);
    drop(blocker);
    receive(&terminated);
    assert_eq!((later.join().unwrap(), exits.get()), (1, 1));
}

#[test]
fn the_last_handle_can_be_dropped_in_a_task() {
    ends_by_itself(|pool, last| pool.execute(|| drop(last)).unwrap());
}

#[test]
fn the_last_handle_can_be_dropped_with_an_unjoined_value() {
    ends_by_itself(|pool, last| drop(pool.submit(|| last)));
}

#[test]
fn the_last_handle_can_be_dropped_in_on_done() {
    ends_by_itself(|pool, last| pool.submit(|| ()).unwrap().on_done(|_| drop(last)));
}

#[test]
fn the_last_handle_can_be_dropped_with_a_cancelled_closure() {
    let (pool, ends) = (Pool::builder(), Counter::default());
    let (terminate, terminated) = mpsc::channel();
    let pool = pool.on_terminated(move || terminate.send(()).unwrap()).build().unwrap();
    let held = (pool.clone(), ends.token());
    let handle = pool.schedule(NEVER, || drop(held)).unwrap();
    drop(pool);
    assert!(handle.cancel());
    receive(&terminated);
    assert_eq!(ends.get(), 1);
}

/// Leaves the last handle in a thread-local of the first worker to exit, and waits until that has dropped it.
fn ends_from_a_thread_local(builder: Builder, threads: usize) {
    thread_local!(static HELD: RefCell<Option<(Pool, mpsc::Sender<()>)>> = RefCell::default());
    let (terminate, terminated) = mpsc::channel();
    let pool = builder.core_threads(threads).on_terminated(move || terminate.send(()).unwrap()).build().unwrap();
    let ((alive, gone), (release, released)) = (mpsc::channel(), mpsc::channel());
    let held = (pool.clone(), alive);
    let hold = move || {
        HELD.with(|slot| slot.replace(Some(held)));
        receive(&released)
    };
    pool.execute(hold).unwrap();
    let others: Vec<_> = (1..threads).map(|_| block_worker(&pool)).collect();
    pool.shutdown();
    drop(pool);
    release.send(()).unwrap();
    // The other workers are still blocked, so a drop that waited for the pool would never return.
    assert_eq!(gone.recv_timeout(PATIENCE), Err(mpsc::RecvTimeoutError::Disconnected));
    drop(others);
    receive(&terminated);
}

#[test]
fn the_last_handle_can_be_dropped_with_a_workers_thread_local() {
    for threads in [1, 2] {
        ends_from_a_thread_local(Pool::builder(), threads);
        ends_from_a_thread_local(Pool::builder().thread_factory(|| Ok(thread::Builder::new())), threads);
    }
}

#[test]
fn a_task_cannot_wait_for_its_own_pool() {
    let wait = || current::with_pool(|pool| pool.unwrap().wait_idle());
    assert_eq!(Pool::fixed(2).unwrap().submit(wait).unwrap().join().unwrap(), Err(Error::Deadlock));
}

#[test]
fn a_pool_is_shared_with_c() {
    unsafe extern "C" fn count(counter: *mut std::ffi::c_void) {
        (*counter.cast::<Counter>()).add();
    }
    let (pool, _blocker) = blocked_pool();
    let runs = Counter::default();
    assert_eq!(unsafe { sys::libpool_execute(pool.as_raw(), Some(count), &runs as *const _ as *mut _) }, 0);
    unsafe { PoolRef::from_raw(pool.as_raw()) }.execute(runs.task()).unwrap();
    pool.shutdown_now().into_iter().for_each(|task| task.run().unwrap());
    assert_eq!(runs.get(), 2);
}
