#include "session/tasks/task_runs.h"

namespace ingot::session {

TaskRuns::Lock TaskRuns::try_lock(catalog::ObjectId root) {
  const std::scoped_lock lock(mutex_);
  if (!running_.insert(root).second) return nullptr;
  return {this, [this, root](void* /*runs*/) {
            const std::scoped_lock ending(mutex_);
            running_.erase(root);
            has_ended_.notify_all();
          }};
}

TaskRuns::Lock TaskRuns::lock(catalog::ObjectId root, const engine::Activity& activity) {
  while (true) {
    if (Lock taken = try_lock(root)) return taken;
    activity.throw_if_cancelled();
    std::unique_lock waiting(mutex_);
    has_ended_.wait_for(waiting, std::chrono::milliseconds(20));
  }
}

}  // namespace ingot::session
