//! The workloads of workloads/fork_join.h.

use std::sync::OnceLock;
use std::time::Instant;

use rayon::ThreadPool;

use crate::{ns_per, scatter, sum_up_to, Figure};

fn time_job<R: Send>(pool: &ThreadPool, units: u64, job: impl FnOnce() -> R + Send) -> (R, Figure) {
    let start = Instant::now();
    (pool.install(job), ns_per(start, units))
}

fn fibonacci(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (first, second) = rayon::join(move || fibonacci(n - 1), move || fibonacci(n - 2));
    first + second
}

pub fn fib(pool: &ThreadPool, least_joins: u64) -> Figure {
    let (mut n, mut expected, mut next) = (1, 1, 1);
    while next <= least_joins {
        (n, expected, next) = (n + 1, next, next + expected);
    }
    let (result, figure) = time_job(pool, next - 1, || fibonacci(n));
    assert_eq!(result, expected, "fib gave the wrong result");
    figure
}

fn partition(items: &mut [i32]) -> usize {
    let pivot = items[items.len() - 1];
    let mut smaller = 0;
    for index in 0..items.len() {
        let item = items[index];
        items.swap(index, smaller);
        smaller += usize::from(item < pivot);
    }
    smaller
}

fn sort(items: &mut [i32]) {
    const LEAST_TO_FORK: usize = 1000;
    let count = items.len();
    if count < 2 {
        return;
    }
    let middle = partition(items);
    let (first, rest) = items.split_at_mut(middle);
    let second = &mut rest[1..];
    if count >= LEAST_TO_FORK {
        rayon::join(|| sort(first), || sort(second));
    } else {
        sort(first);
        sort(second);
    }
}

pub fn quicksort(pool: &ThreadPool, count: u64) -> Figure {
    let sorted: Vec<i32> = (0..count as i32).collect();
    let mut items = sorted.clone();
    for index in 1..count {
        items.swap(index as usize, scatter(index * index, index + 1) as usize);
    }
    let ((), figure) = time_job(pool, count, || sort(&mut items));
    assert!(items == sorted, "quicksort gave the wrong result");
    figure
}

struct Node {
    value: u64,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

/// A parent is allocated before its children, so that the nodes lie in memory as those of the C++ tree do.
fn grow_tree(first: u64, size: u64) -> Option<Box<Node>> {
    if size == 0 {
        return None;
    }
    let mut node = Box::new(Node {
        value: first,
        left: None,
        right: None,
    });
    node.left = grow_tree(first + 1, size / 2);
    node.right = grow_tree(first + 1 + size / 2, (size - 1) / 2);
    Some(node)
}

fn sum(node: &Node) -> u64 {
    match (&node.left, &node.right) {
        (Some(left), Some(right)) => {
            let (first, second) = rayon::join(|| sum(left), || sum(right));
            node.value + first + second
        }
        (Some(leaf), None) => node.value + leaf.value,
        (None, _) => node.value,
    }
}

pub fn tree_sum(pool: &ThreadPool, nodes: u64) -> Figure {
    static ROOT: OnceLock<Box<Node>> = OnceLock::new(); // Every pass reads the same tree.
    let root = ROOT.get_or_init(|| grow_tree(1, nodes).expect("tasks must be at least 1"));
    let (result, figure) = time_job(pool, nodes, || sum(root));
    assert_eq!(
        result,
        sum_up_to(nodes),
        "the tree sum gave the wrong result"
    );
    figure
}
