//! rayon's thread pool: `bench-rayon WORKLOAD NAME=NUMBER...`. Each workload mirrors its namesake in workloads/.

mod marks;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use marks::{compute, mark, Ledger};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

struct Bench {
    pool: ThreadPool,
    ledger: Ledger,
    tasks: u64,
}

fn report_ns(start: Instant, tasks: u64) {
    println!("ns {}", start.elapsed().as_nanos() as f64 / tasks as f64);
}

fn spawning(depth: u32) {
    if depth > 0 {
        rayon_core::spawn(move || spawning(depth - 1));
        rayon_core::spawn(move || spawning(depth - 1));
    }
    mark();
}

fn joining(depth: u32) {
    if depth > 0 {
        rayon_core::join(|| joining(depth - 1), || joining(depth - 1));
    }
    mark();
}

fn microsecond_task() {
    compute(500);
    mark();
}

impl Bench {
    fn warm_up(&mut self) {
        (0..1000).for_each(|_| self.pool.spawn(mark));
        self.ledger.await_marks(1000);
    }

    fn flood(&mut self, submitters: u64, task: impl Fn() + Copy + Send + Sync + 'static) {
        let each = self.tasks / submitters;
        let ready = Barrier::new(submitters as usize);
        let submit = || {
            ready.wait();
            let start = Instant::now();
            (0..each).for_each(|_| self.pool.spawn(task));
            start
        };
        let start = thread::scope(|scope| {
            let threads: Vec<_> = (0..submitters).map(|_| scope.spawn(submit)).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a submitter panicked"))
                .min()
        });
        self.ledger.await_marks(each * submitters);
        report_ns(start.expect("no submitters"), each * submitters);
    }

    fn group(&mut self) {
        let start = Instant::now();
        self.pool
            .scope(|scope| (0..self.tasks).for_each(|_| scope.spawn(|_| mark())));
        report_ns(start, self.tasks);
        self.ledger.require_marks(self.tasks);
    }

    fn tree(&mut self, root: fn(u32)) {
        let depth = u64::BITS - 1 - self.tasks.leading_zeros();
        let nodes = (2 << depth) - 1;
        let start = Instant::now();
        self.pool.spawn(move || root(depth));
        self.ledger.await_marks(nodes);
        report_ns(start, nodes);
    }

    fn time_round_trips(&mut self, trip: impl Fn(&ThreadPool)) {
        let start = Instant::now();
        let mut trips = 0;
        while trips < self.tasks && start.elapsed() < Duration::from_millis(100) {
            (0..16).for_each(|_| trip(&self.pool));
            trips += 16;
        }
        println!("us {}", start.elapsed().as_secs_f64() * 1e6 / trips as f64);
        self.ledger.require_marks(trips);
    }
}

fn spinning_round_trip(pool: &ThreadPool) {
    static DONE: AtomicBool = AtomicBool::new(false);
    DONE.store(false, Ordering::Relaxed);
    pool.spawn(|| {
        mark();
        DONE.store(true, Ordering::Release);
    });
    while !DONE.load(Ordering::Acquire) {
        std::hint::spin_loop();
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let workload = arguments.get(1).expect("expected WORKLOAD NAME=NUMBER...");
    let settings: HashMap<&str, &str> = arguments
        .iter()
        .filter_map(|setting| setting.split_once('='))
        .collect();
    let setting = |name: &str| -> u64 {
        let number = settings.get(name).and_then(|text| text.parse().ok());
        number.unwrap_or_else(|| panic!("expected {name}=NUMBER"))
    };
    let pool = ThreadPoolBuilder::new()
        .num_threads(setting("workers") as usize)
        .build()
        .expect("no threads");
    let mut bench = Bench {
        pool,
        ledger: Ledger::default(),
        tasks: setting("tasks"),
    };
    bench.warm_up();
    match workload.as_str() {
        "flood" => bench.flood(setting("submitters"), mark),
        "work" => bench.flood(setting("submitters"), microsecond_task),
        "group" => bench.group(),
        "tree" => bench.tree(spawning),
        "fork-join" => bench.tree(joining),
        "round-trip" => bench.time_round_trips(spinning_round_trip),
        "round-trip-future" => bench.time_round_trips(|pool| pool.install(mark)),
        unknown => panic!("unknown workload: {unknown}"),
    }
    bench.ledger.require_marks(0);
}
