#include "engine/spark/connections.h"

namespace ingot::engine::spark {

using worker::Json;
using worker::Worker;

std::unique_ptr<Worker> Connections::take() {
  const std::scoped_lock lock(mutex_);
  if (!idle_.empty()) {
    std::unique_ptr<Worker> last = std::move(idle_.back());
    idle_.pop_back();
    return last;
  }
  if (!live_.empty()) return std::make_unique<Worker>(live_);
  try {
    if (host_) return std::make_unique<Worker>(host_->address());
  } catch (const Error&) {
    // The process has died, and another takes its place.
    host_.reset();
  }
  Json request = start_;
  request["address"] = host_.emplace().address();
  host_->process.call(request, [] {});
  return std::make_unique<Worker>(host_->address());
}

// Closing a connection in mid-request interrupts its jobs.
Json Connections::call(const Json& request, Activity& activity) {
  std::unique_ptr<Worker> connection = take();
  const std::shared_ptr<void> give_back(nullptr, [&](void* /*nothing*/) {
    const std::scoped_lock lock(mutex_);
    connection->is_usable() ? idle_.push_back(std::move(connection)) : idle_.clear();
  });
  return connection->call(request, [&] { activity.throw_if_cancelled(); });
}

}  // namespace ingot::engine::spark
