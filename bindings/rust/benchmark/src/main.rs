//! Prints nanoseconds per task for libpool and its peers, and how many times faster libpool is than the best of them.

mod tally;
mod workloads;

use std::env;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use workloads::{Pools, Run, Workload};

/// Each row is measured for about this long, and at least `FEWEST_ROUNDS` times.
const ROW_TIME: Duration = Duration::from_millis(500);
const FEWEST_ROUNDS: usize = 5;

/// The median of interleaved rounds, so that a slow spell of the machine falls on every pool.
fn nanoseconds_per_task(pools: &'static Pools, runs: &[Option<Run>], tasks: usize) -> Vec<Option<f64>> {
    let mut times = vec![Vec::new(); runs.len()];
    let row_start = Instant::now();
    while times[0].len() < FEWEST_ROUNDS || row_start.elapsed() < ROW_TIME {
        for (run, times) in runs.iter().zip(&mut times) {
            if let Some(run) = run {
                // Lets the last pool's workers stop spinning.
                std::thread::sleep(Duration::from_millis(1));
                let (start, expected) = (Instant::now(), tally::total() + tasks);
                run(pools, tasks);
                tally::wait_for(expected);
                times.push(start.elapsed());
            }
        }
    }
    let median = |mut times: Vec<Duration>| {
        times.sort();
        Some(times.get(times.len() / 2)?.as_secs_f64() * 1e9 / tasks as f64)
    };
    times.into_iter().map(median).collect()
}

fn print_row(pools: &'static Pools, workload: &Workload, tasks: usize) {
    let times = nanoseconds_per_task(pools, &workload.runs, tasks);
    let best_peer = times[1..].iter().flatten().copied().fold(f64::INFINITY, f64::min);
    print!("| {:<30} | {tasks:>8} |", workload.name);
    for time in &times {
        print!(" {:>10} |", time.map_or(String::new(), |time| format!("{time:.*}", if time < 10.0 { 2 } else { 0 })));
    }
    println!(" {:>6.2}x |", best_peer / times[0].expect("libpool runs every workload"));
}

fn main() -> ExitCode {
    let word = env::args().nth(1).unwrap_or_default();
    let workloads: Vec<_> = workloads::all().into_iter().filter(|workload| workload.name.contains(&word)).collect();
    if workloads.is_empty() {
        eprintln!("No workload's name holds `{word}`.");
        return ExitCode::FAILURE;
    }
    let threads = libpool::cpu_count();
    let pools = Box::leak(Box::new(Pools::new(threads)));
    println!("Nanoseconds per task on {threads} workers. The ratio is the best peer's time over libpool's.\n");
    println!("| {:<30} |    tasks |    libpool |      rayon | threadpool |  scheduled |   ratio |", "workload");
    println!("| {:-<30} | -------: |{} ------: |", "", " ---------: |".repeat(4));
    for workload in &workloads {
        for tasks in workload.sizes {
            print_row(pools, workload, tasks);
        }
    }
    ExitCode::SUCCESS
}
