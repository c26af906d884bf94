#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

#include "catalog/tasks.h"
#include "engine/activity.h"

namespace ingot::session {

/// What the session of a task knows about its run.
struct RunningTask {
  catalog::ObjectPtr task;
  catalog::ObjectPtr root;
  catalog::GraphRun* run = nullptr;
  /// The task whose EXECUTE TASK has started this graph, if any.
  const RunningTask* caller = nullptr;
};

/// The task graphs that are running in a warehouse. No graph runs twice at once. Thread-safe.
class TaskRuns {
 public:
  /// A graph's lock, which is held while the pointer lives.
  using Lock = std::shared_ptr<void>;

  /// Null if the graph is running.
  Lock try_lock(catalog::ObjectId root);
  /// Waits for the graph's run to end, or until the activity is cancelled.
  Lock lock(catalog::ObjectId root, const engine::Activity& activity);

  /// Hears of each task's outcome. Set it before any graph runs.
  std::function<void(const catalog::Catalog&, const catalog::TaskRecord&)> observer;

 private:
  std::mutex mutex_;
  std::condition_variable has_ended_;
  std::set<catalog::ObjectId> running_;
};

}  // namespace ingot::session
