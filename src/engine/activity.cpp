#include "engine/activity.h"

namespace ingot::engine {

void Activity::cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
  for (auto* connection : connections_) connection->interrupt();
}

void Activity::throw_if_cancelled() const {
  if (cancelled_) throw Error(ErrorKind::Cancelled, "cancelled");
}

void Activity::reset() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = false;
  steps_ = {};
}

Activity::Status Activity::status() const {
  const std::scoped_lock lock(mutex_);
  if (steps_.fraction_done || connections_.size() != 1) return steps_;
  return {steps_.label, (*connections_.begin())->fraction_done()};
}

void Activity::report(std::string label, size_t steps_done, size_t steps) {
  const std::scoped_lock lock(mutex_);
  steps_ = {std::move(label)};
  if (steps > 1)
    steps_.fraction_done = static_cast<double>(steps_done) / static_cast<double>(steps);
}

void Activity::attach(duck::Connection& connection) {
  const std::scoped_lock lock(mutex_);
  connections_.insert(&connection);
}

void Activity::detach(duck::Connection& connection) {
  const std::scoped_lock lock(mutex_);
  connections_.erase(&connection);
}

}  // namespace ingot::engine
