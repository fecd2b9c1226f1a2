//! Closures of a given size, beside the C call that carries the same bytes.

use std::ffi::c_void;
use std::mem::{size_of, size_of_val};

use libpool::sys;

use crate::workloads::{finish, Pools, Spawn};

fn consume<const WORDS: usize>(words: &[u64; WORDS]) {
    finish(words.iter().sum::<u64>() as usize);
}

/// Different in every word, so that the compiler cannot capture less.
fn words<const WORDS: usize>(index: usize) -> [u64; WORDS] {
    std::array::from_fn(|word| (index + word) as u64)
}

pub fn execute_closure<S: Spawn, const WORDS: usize>(pools: &'static Pools, tasks: usize) {
    let pool = S::of(pools);
    for words in (0..tasks).map(words::<WORDS>) {
        let task = move || consume(&words);
        assert_eq!(size_of_val(&task), size_of::<[u64; WORDS]>());
        pool.spawn(task);
    }
}

pub fn execute_copy<const WORDS: usize>(pools: &'static Pools, tasks: usize) {
    unsafe extern "C" fn run<const WORDS: usize>(copy: *mut c_void) {
        // SAFETY: it is the pool's copy of the words.
        consume::<WORDS>(unsafe { &*copy.cast() });
    }
    let pool = pools.libpool.as_raw();
    for words in (0..tasks).map(words::<WORDS>) {
        // SAFETY: the pool is alive, and `run` matches the bytes.
        let status =
            unsafe { sys::libpool_execute_copy(pool, Some(run::<WORDS>), words.as_ptr().cast(), size_of_val(&words)) };
        assert_eq!(status as u32, sys::LIBPOOL_OK);
    }
}
