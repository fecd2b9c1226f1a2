//! rayon's thread pool: `bench-rayon WORKLOAD NAME=NUMBER...`. Each workload mirrors its namesake in workloads/.

mod fork_join;
mod marks;
mod spawning;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use marks::{compute, leave_marks, mark, Ledger};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A metric's name and value.
type Figure = (&'static str, f64);

struct Bench {
    pool: ThreadPool,
    ledger: Ledger,
    tasks: u64,
}

fn ns_per(start: Instant, tasks: u64) -> Figure {
    ("ns", start.elapsed().as_nanos() as f64 / tasks as f64)
}

fn sum_up_to(last: u64) -> u64 {
    last * (last + 1) / 2
}

/// As in workloads/tasks.h.
fn scatter(index: u64, range: u64) -> u64 {
    ((index.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * range) >> 32
}

fn successor(number: u64) -> u64 {
    mark();
    number + 1
}

fn microsecond_task() {
    compute(500);
    mark();
}

impl Bench {
    fn flood(&mut self, submitters: u64, task: impl Fn() + Copy + Send + Sync + 'static) -> Figure {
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
        ns_per(start.expect("no submitters"), each * submitters)
    }

    fn arguments<const WORDS: usize>(&mut self) -> Figure {
        let start = Instant::now();
        for index in 1..=self.tasks {
            let words: [u64; WORDS] = std::array::from_fn(|word| index + word as u64);
            self.pool.spawn(move || leave_marks(words.iter().sum()));
        }
        let words = WORDS as u64;
        self.ledger
            .await_marks(words * sum_up_to(self.tasks) + self.tasks * sum_up_to(words - 1));
        ns_per(start, self.tasks)
    }

    fn group(&mut self) -> Figure {
        let start = Instant::now();
        self.pool
            .scope(|scope| (0..self.tasks).for_each(|_| scope.spawn(|_| mark())));
        self.ledger.require_marks(self.tasks);
        ns_per(start, self.tasks)
    }

    fn spawning(&mut self, root: fn(u64), roots: u64) -> Figure {
        let size = (self.tasks / roots).max(1);
        let start = Instant::now();
        (0..roots).for_each(|_| self.pool.spawn(move || root(size)));
        self.ledger.await_marks(roots * size);
        ns_per(start, roots * size)
    }

    fn time_round_trips(&mut self, trip: impl Fn(&ThreadPool)) -> Figure {
        let start = Instant::now();
        let mut trips = 0;
        while trips < self.tasks && start.elapsed() < Duration::from_millis(30) {
            (0..16).for_each(|_| trip(&self.pool));
            trips += 16;
        }
        self.ledger.require_marks(trips);
        ("us", start.elapsed().as_secs_f64() * 1e6 / trips as f64)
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
    let pass = |_| match workload.as_str() {
        "flood" => bench.flood(setting("submitters"), mark),
        "work" => bench.flood(setting("submitters"), microsecond_task),
        "args-16" => bench.arguments::<2>(),
        "args-48" => bench.arguments::<6>(),
        "args-256" => bench.arguments::<32>(),
        "group" => bench.group(),
        "tree" => bench.spawning(spawning::tree_node, 1),
        "lopsided-tree" => bench.spawning(spawning::directory, 1),
        "chains" => bench.spawning(spawning::chain_step, setting("chains")),
        "fib" => fork_join::fib(&bench.pool, bench.tasks),
        "quicksort" => fork_join::quicksort(&bench.pool, bench.tasks),
        "tree-sum" => fork_join::tree_sum(&bench.pool, bench.tasks),
        "round-trip" => bench.time_round_trips(spinning_round_trip),
        "round-trip-future" => {
            bench.time_round_trips(|pool| assert_eq!(pool.install(|| successor(1)), 2))
        }
        unknown => panic!("unknown workload: {unknown}"),
    };
    let figures: Vec<Figure> = (0..setting("passes")).map(pass).collect();
    bench.ledger.require_marks(0);
    let (metric, value) = figures.last().expect("passes must be at least 1");
    println!("{metric} {value}");
}
