//! Counts finished tasks on a cache line for each thread, so that a shared counter is not what is timed.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Mutex;
use std::thread;

#[repr(align(128))]
#[derive(Default)]
struct Line(AtomicUsize);

static LINES: Mutex<Vec<&Line>> = Mutex::new(Vec::new());

thread_local!(static OWN_LINE: Cell<Option<&'static Line>> = const { Cell::new(None) });

#[cold]
fn new_line() -> &'static Line {
    let line = &*Box::leak(Box::<Line>::default());
    LINES.lock().unwrap().push(line);
    OWN_LINE.with(|own| own.set(Some(line)));
    line
}

pub fn add(tasks: usize) {
    let Line(count) = OWN_LINE.with(Cell::get).unwrap_or_else(new_line);
    count.store(count.load(Ordering::Relaxed) + tasks, Ordering::Release);
}

pub fn total() -> usize {
    LINES.lock().unwrap().iter().map(|line| line.0.load(Ordering::Acquire)).sum()
}

/// The one way of waiting that every pool allows.
pub fn wait_for(expected: usize) {
    while total() < expected {
        thread::yield_now();
    }
    assert_eq!(total(), expected, "a task ran twice");
}
