//! Proof that tasks ran, as in harness/marks.h: each leaves a mark on its own thread's cache line.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

#[derive(Default)]
#[repr(align(128))]
struct Tally {
    marks: AtomicU64,
    sink: AtomicU64,
}

static ALL: Mutex<Vec<&Tally>> = Mutex::new(Vec::new());

thread_local! {
    static OWN: &'static Tally = {
        let tally = Box::leak(Box::default());
        ALL.lock().expect("poisoned").push(tally);
        tally
    };
}

pub fn mark() {
    leave_marks(1);
}

pub fn leave_marks(count: u64) {
    OWN.with(|tally| {
        tally.marks.store(
            tally.marks.load(Ordering::Relaxed) + count,
            Ordering::Release,
        )
    });
}

/// The arithmetic of workloads/tasks.cpp.
pub fn compute(steps: u32) {
    OWN.with(|tally| {
        let mut state = tally.sink.load(Ordering::Relaxed) | 1;
        for _ in 0..steps {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
        }
        tally.sink.store(state, Ordering::Relaxed);
    });
}

/// The marks that have been accounted for.
#[derive(Default)]
pub struct Ledger(u64);

impl Ledger {
    fn new_marks(&self) -> u64 {
        ALL.lock()
            .expect("poisoned")
            .iter()
            .map(|tally| tally.marks.load(Ordering::Acquire))
            .sum::<u64>()
            - self.0
    }

    pub fn require_marks(&mut self, count: u64) {
        assert_eq!(
            self.new_marks(),
            count,
            "tasks left the wrong number of marks"
        );
        self.0 += count;
    }

    pub fn await_marks(&mut self, count: u64) {
        let start = Instant::now();
        while self.new_marks() < count && start.elapsed() < Duration::from_secs(60) {
            thread::sleep(Duration::from_micros(100));
        }
        self.require_marks(count);
    }
}
