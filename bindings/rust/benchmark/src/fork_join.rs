//! Recursive work, with the same code for each `join`. Each run starts on one of its pool's workers.

use std::hint::black_box;
use std::sync::{LazyLock, Mutex};

use libpool::{current, PoolRef};

use crate::tally;
use crate::workloads::Pools;

pub trait Join: Copy + Send + Sync + 'static {
    fn enter<T: Send>(pools: &'static Pools, root: impl FnOnce(Self) -> T + Send) -> T;
    fn join<A: Send, B: Send>(self, first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B);
}

/// Passes the pool down the recursion.
pub type OnPool = &'static PoolRef;

/// Asks for the thread's pool at each join, as rayon does.
#[derive(Clone, Copy)]
pub struct OnCurrent;

#[derive(Clone, Copy)]
pub struct OnRayon;

impl Join for OnPool {
    fn enter<T: Send>(pools: &'static Pools, root: impl FnOnce(Self) -> T + Send) -> T {
        let pool = &*pools.stealing;
        pool.scope(|scope| scope.submit(|| root(pool)).unwrap().join().unwrap()).unwrap()
    }

    fn join<A: Send, B: Send>(self, first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
        PoolRef::join(self, first, second)
    }
}

impl Join for OnCurrent {
    fn enter<T: Send>(pools: &'static Pools, root: impl FnOnce(Self) -> T + Send) -> T {
        OnPool::enter(pools, |_| root(Self))
    }

    fn join<A: Send, B: Send>(self, first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
        current::join(first, second)
    }
}

impl Join for OnRayon {
    fn enter<T: Send>(_: &'static Pools, root: impl FnOnce(Self) -> T + Send) -> T {
        rayon::scope(|_| root(Self))
    }

    fn join<A: Send, B: Send>(self, first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
        rayon::join(first, second)
    }
}

/// The joins that `fib(n)` makes, which are one fewer than its value.
pub const fn fib_joins(n: u32) -> usize {
    let (mut previous, mut value, mut step) = (1, 1, 1);
    while step < n {
        (previous, value, step) = (value, previous + value, step + 1);
    }
    value - 1
}

pub fn fib<J: Join>(pools: &'static Pools, joins: usize) {
    fn fib(on: impl Join, n: u32) -> usize {
        if n < 2 {
            return 1;
        }
        let (left, right) = on.join(|| fib(on, n - 1), || fib(on, n - 2));
        left + right
    }
    let n = (1..).find(|n| fib_joins(*n) >= joins).unwrap();
    assert_eq!(J::enter(pools, |on| fib(on, black_box(n))), joins + 1);
    tally::add(joins);
}

/// Moves the items that are below the last one in front of it, and returns its new index.
fn partition(items: &mut [u32]) -> usize {
    let (last, mut low) = (items.len() - 1, 0);
    for index in 0..last {
        let is_low = items[index] < items[last];
        items.swap(low, index);
        low += usize::from(is_low);
    }
    items.swap(low, last);
    low
}

/// Filling and checking the items are timed too, and cost each pool the same.
pub fn quicksort<J: Join>(pools: &'static Pools, count: usize) {
    fn sort(on: impl Join, items: &mut [u32]) {
        if items.len() <= 32 {
            return items.sort_unstable();
        }
        let pivot = partition(items);
        let (low, high) = items.split_at_mut(pivot);
        on.join(|| sort(on, low), || sort(on, &mut high[1..]));
    }
    static ITEMS: Mutex<Vec<u32>> = Mutex::new(Vec::new());
    let items = &mut *ITEMS.lock().unwrap();
    let pseudo_random = std::iter::successors(Some(1_u32), |last| Some(last.wrapping_mul(747_796_405).wrapping_add(1)));
    items.clear();
    items.extend(pseudo_random.take(count));
    J::enter(pools, |on| sort(on, items));
    assert!(items.windows(2).all(|pair| pair[0] < pair[1]));
    tally::add(count);
}

struct Node {
    value: usize,
    children: Option<Box<[Node; 2]>>,
}

const TREE_LEVELS: u32 = 20;
pub const TREE_SIZES: [usize; 2] = [(1 << 12) - 1, (1 << TREE_LEVELS) - 1];

fn tree(levels: u32) -> Node {
    Node { value: 1, children: (levels > 1).then(|| Box::new([tree(levels - 1), tree(levels - 1)])) }
}

/// The first round also builds the tree, which the median leaves out.
pub fn tree_sum<J: Join>(pools: &'static Pools, nodes: usize) {
    fn sum(on: impl Join, node: &Node) -> usize {
        let Some([left, right]) = node.children.as_deref() else { return node.value };
        let (left, right) = on.join(|| sum(on, left), || sum(on, right));
        node.value + left + right
    }
    static TREE: LazyLock<Node> = LazyLock::new(|| tree(TREE_LEVELS));
    let root = (nodes.count_ones()..TREE_LEVELS).fold(&*TREE, |node, _| &node.children.as_ref().unwrap()[0]);
    assert_eq!(J::enter(pools, |on| sum(on, root)), nodes);
    tally::add(nodes);
}
