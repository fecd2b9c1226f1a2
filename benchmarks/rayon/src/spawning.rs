//! The tasks of workloads/spawning.h.

use crate::marks::mark;
use crate::scatter;

fn spawn(task: impl FnOnce(u64) + Send + 'static, size: u64) {
    if size > 0 {
        rayon::spawn(move || task(size));
    }
}

pub fn tree_node(size: u64) {
    spawn(tree_node, size / 2);
    spawn(tree_node, (size - 1) / 2);
    mark();
}

pub fn directory(size: u64) {
    let mut left = size - 1;
    while left > 0 {
        let entry = if scatter(left * size, 4) == 0 {
            1 + scatter(left, left)
        } else {
            1
        };
        spawn(directory, entry);
        left -= entry;
    }
    mark();
}

pub fn chain_step(size: u64) {
    spawn(chain_step, size - 1);
    mark();
}
