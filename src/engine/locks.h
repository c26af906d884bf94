#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "catalog/objects.h"

namespace ingot::engine {

/// Lets the writers of each object take turns.
class Locks {
 public:
  bool try_acquire(catalog::ObjectId id, std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    return released_.wait_for(lock, patience, [&] { return !held_.contains(id); }) &&
           held_.insert(id).second;
  }

  void release(catalog::ObjectId id) {
    const std::scoped_lock lock(mutex_);
    held_.erase(id);
    released_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<catalog::ObjectId> held_;
};

}  // namespace ingot::engine
