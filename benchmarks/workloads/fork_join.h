// Workloads that fork and join. A job is a struct that holds its input and its result, as a C program would write it.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "workloads/tasks.h"

namespace bench {

template <class Pool, class Job>
void time_job(Pool& pool, Job& job, int64_t units) {
  const int64_t start = now();
  pool.run_inside(job);
  report("ns", per(now() - start, units));
}

template <class Pool>
struct Fibonacci {
  Pool* pool;
  int64_t value;  // n before the call, and fib(n) after it

  void operator()() {
    if (value >= 2) {
      Fibonacci first{pool, value - 1};
      Fibonacci second{pool, value - 2};
      pool->join(first, second);
      value = first.value + second.value;
    }
  }
};

// Computes the first Fibonacci number that takes at least `tasks` joins, and reports ns per join.
template <class Pool>
void fib(Pool& pool, const Params& params) {
  int64_t n = 1;
  int64_t expected = 1;  // fib(n)
  int64_t next = 1;      // fib(n + 1), which is one more than the joins that fib(n) takes
  for (; next <= params.tasks_or(1'000'000); ++n) {
    expected = std::exchange(next, next + expected);
  }
  Fibonacci<Pool> job{&pool, n};
  time_job(pool, job, next - 1);
  require(job.value == expected, "fib gave the wrong result");
}

// Partitions around the last item and returns its new place. No branch depends on the data, in any of the languages.
inline size_t partition(std::span<int32_t> items) {
  const int32_t pivot = items.back();
  size_t smaller = 0;
  for (int32_t& place : items) {
    const int32_t item = place;
    place = items[smaller];
    items[smaller] = item;
    smaller += static_cast<size_t>(item < pivot);
  }
  return smaller;
}

template <class Pool>
struct Quicksort {
  static constexpr size_t kLeastToFork = 1000;

  Pool* pool;
  std::span<int32_t> items;

  void operator()() {
    if (items.size() < 2) {
      return;
    }
    const size_t middle = partition(items);
    Quicksort first{pool, items.first(middle)};
    Quicksort second{pool, items.subspan(middle + 1)};
    if (items.size() >= kLeastToFork) {
      pool->join(first, second);
    } else {
      first();
      second();
    }
  }
};

// Sorts a shuffle of the numbers below `tasks`, and reports ns per item.
template <class Pool>
void quicksort(Pool& pool, const Params& params) {
  std::vector<int32_t> sorted(params.tasks_or(500'000));
  std::iota(sorted.begin(), sorted.end(), 0);
  std::vector<int32_t> items = sorted;
  for (int64_t index = 1; index < std::ssize(items); ++index) {
    std::swap(items[index], items[scatter(index * index, index + 1)]);
  }
  Quicksort<Pool> job{&pool, items};
  time_job(pool, job, std::ssize(items));
  require(items == sorted, "quicksort gave the wrong result");
}

struct Node {
  int64_t value;
  std::unique_ptr<Node> left;
  std::unique_ptr<Node> right;  // only beside a left one
};

// A balanced tree of the `size` numbers from `first` on.
inline std::unique_ptr<Node> grow_tree(int64_t first, int64_t size) {
  if (size == 0) {
    return nullptr;
  }
  auto node = std::make_unique<Node>();
  node->value = first;
  node->left = grow_tree(first + 1, size / 2);
  node->right = grow_tree(first + 1 + size / 2, (size - 1) / 2);
  return node;
}

template <class Pool>
struct TreeSum {
  Pool* pool;
  const Node* node;
  int64_t sum = 0;

  void operator()() {
    sum = node->value;
    if (node->right) {
      TreeSum first{pool, node->left.get()};
      TreeSum second{pool, node->right.get()};
      pool->join(first, second);
      sum += first.sum + second.sum;
    } else if (node->left) {
      sum += node->left->value;  // In a balanced tree an only child is a leaf.
    }
  }
};

// Reports ns per node.
template <class Pool>
void tree_sum(Pool& pool, const Params& params) {
  const int64_t nodes = params.tasks_or(500'000);
  static const std::unique_ptr<Node> root = grow_tree(1, nodes);  // Every pass reads the same tree.
  TreeSum<Pool> job{&pool, root.get()};
  time_job(pool, job, nodes);
  require(job.sum == sum_up_to(nodes), "the tree sum gave the wrong result");
}

}  // namespace bench
