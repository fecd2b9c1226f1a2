// A pool's workers and their indices. Not thread-safe.
//
// A worker keeps its index for a while after it has retired. If every index is held, a new worker waits for one.
#pragma once

#include "workers/worker.h"

namespace libpool {

class Roster {
 public:
  // Indices stay below the largest limit ever given.
  void raiseLimit(std::uint32_t limit) {
    limit_ = std::max(limit_, limit);
    giveOutIndices();
  }

  // Gives the worker the lowest free index, now or when there is one.
  void add(Worker& worker) {
    awaitingIndex_.pushBack(worker.rosterLink);
    giveOutIndices();
  }

  void remove(Worker& worker) {
    if (worker.index >= 0) {
      --held_;
      if (worker.index <= indexAt(*lastDense_)) lastDense_ = &worker.rosterLink.previous();
    }
    worker.rosterLink.unlink();
    giveOutIndices();
  }

  // Those that have an index.
  [[nodiscard]] const List<Worker>& workers() const { return workers_; }

 private:
  static std::int32_t indexAt(const Link<Worker>& link) { return link.owner() != nullptr ? link.owner()->index : -1; }

  void giveOutIndices() {
    for (; held_ < limit_ && !awaitingIndex_.empty(); ++held_) {
      while (lastDense_->next().owner() != nullptr && indexAt(lastDense_->next()) == indexAt(*lastDense_) + 1) {
        lastDense_ = &lastDense_->next();
      }
      Worker& worker = *awaitingIndex_.popFront();
      worker.index = indexAt(*lastDense_) + 1;
      worker.rosterLink.insertBefore(lastDense_->next());
      worker.indexed.open();
    }
  }

  List<Worker> workers_;  // in the order of their indices
  List<Worker> awaitingIndex_;
  Link<Worker>* lastDense_ = &workers_.end();  // no index up to this one's is free
  std::uint32_t held_ = 0;
  std::uint32_t limit_ = 0;
};

}  // namespace libpool
