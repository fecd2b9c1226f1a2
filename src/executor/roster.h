// A pool's workers in the order of their indices. Not thread-safe.
#pragma once

#include "executor/worker.h"

namespace libpool {

class Roster {
 public:
  // Gives the worker the lowest free index.
  void add(Worker& worker) {
    while (lastDense_->next().owner() != nullptr && indexAt(lastDense_->next()) == indexAt(*lastDense_) + 1) {
      lastDense_ = &lastDense_->next();
    }
    worker.index = indexAt(*lastDense_) + 1;
    worker.rosterLink.insertBefore(lastDense_->next());
  }

  void remove(Worker& worker) {
    if (worker.index <= indexAt(*lastDense_)) lastDense_ = &worker.rosterLink.previous();
    worker.rosterLink.unlink();
  }

  [[nodiscard]] const List<Worker>& workers() const { return workers_; }

 private:
  static std::int32_t indexAt(const Link<Worker>& link) { return link.owner() != nullptr ? link.owner()->index : -1; }

  List<Worker> workers_;
  Link<Worker>* lastDense_ = &workers_.end();  // no index up to this one's is free
};

}  // namespace libpool
