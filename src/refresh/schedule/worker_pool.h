#pragma once

#include "storage/connection.h"

namespace ingot::refresh {

/// The connection for one refresh. It has an activity of its own, so that it can be cancelled
/// alone.
struct Worker {
  explicit Worker(storage::Warehouse& warehouse) : connection(warehouse, activity) {}

  engine::Activity activity;
  storage::Connection connection;
};

/// Keeps a few idle workers, since connecting takes longer than a small refresh. Thread-safe.
class WorkerPool {
 public:
  /// The worker returns to the pool when the result is destroyed.
  std::shared_ptr<Worker> borrow(storage::Warehouse& warehouse);
  /// Makes the workers tell sys.activity how far a statement is, which costs a little time.
  void track_progress() { tracks_progress_ = true; }

 private:
  std::unique_ptr<Worker> take_idle();

  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
  std::atomic<bool> tracks_progress_ = false;
};

}  // namespace ingot::refresh
