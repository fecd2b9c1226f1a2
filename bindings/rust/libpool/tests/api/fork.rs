use std::os::raw::{c_int, c_uint};
use std::panic::{catch_unwind, AssertUnwindSafe};

use libpool::{Error, Pool};

use crate::support::*;

extern "C" {
    fn fork() -> c_int;
    fn alarm(seconds: c_uint) -> c_uint;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn _exit(code: c_int) -> !;
}

#[test]
fn a_child_forked_inside_a_scope_neither_hangs_nor_touches_the_parents_tasks() {
    let (pool, blocker) = blocked_pool();
    let (mut blocker, runs, drops) = (Some(blocker), Counter::default(), Counter::default());
    let token = drops.token();
    let handle = pool.submit(|| token).unwrap();
    let mut child = -1;
    let scoped = pool.scope(|scope| {
        scope.execute(runs.task()).unwrap();
        child = unsafe { fork() };
        if child == 0 {
            unsafe { alarm(PATIENCE.as_secs() as c_uint) };
        } else {
            blocker = None;
        }
    });

    if child == 0 {
        let checks = catch_unwind(AssertUnwindSafe(|| {
            assert_eq!(unfinished(scoped), Error::Forked);
            assert_eq!(unfinished(block_on(handle)), Error::Forked);
            assert_eq!(pool.execute(|| ()).unwrap_err().error(), Error::Forked);
            assert_eq!(pool.join(|| 1, || 2), (1, 2));
            assert!(pool.shutdown_now().is_empty());
            drop(pool);
            assert_eq!((runs.get(), drops.get()), (0, 0));
            let ran = Pool::fixed(1).unwrap().submit(|| 1).unwrap().join();
            assert_eq!(ran.unwrap(), 1);
        }));
        unsafe { _exit(checks.is_err().into()) }
    }
    let mut status = -1;
    assert_eq!((unsafe { waitpid(child, &mut status, 0) }, status), (child, 0));
    scoped.unwrap();
    handle.join().unwrap();
    assert_eq!((runs.get(), drops.get()), (1, 1));
}
