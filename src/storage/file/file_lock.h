#pragma once

#include <functional>
#include <string>

#include "base/clock.h"

namespace ingot::storage {

/// Gives one process exclusive use of a warehouse. The lock is on a separate file beside it, as
/// ERASE replaces the warehouse's own file.
class FileLock {
 public:
  /// Called once, with a description of the process that has the lock, if the wait lasts a second.
  using Waiting = std::function<void(const std::string&)>;

  /// Throws a Conflict if the lock is not free within `timeout`.
  FileLock(const std::string& warehouse, Duration timeout, const Waiting& waiting);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  bool try_lock();
  std::string holder() const;

  std::string path_;
  int descriptor_ = -1;
};

}  // namespace ingot::storage
