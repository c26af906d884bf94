#pragma once

#include <mutex>

#include "duck/database.h"

namespace ingot::engine {

/// Numbers the rows of all tables. The numbers come from a counter in memory, so that an insert can
/// run on all cores, and the sequence `_ingot.row_ids` keeps a later one in the file.
class RowIdentities {
 public:
  explicit RowIdentities(std::atomic<int64_t>& counter) : counter_(counter) {}

  /// Returns the next identity. The first call starts the counter from the sequence.
  int64_t load(duck::Connection& connection);
  int64_t take(int64_t count) { return counter_.fetch_add(count); }
  /// Keeps the sequence ahead of the counter within a commit, and returns the number for `confirm`.
  int64_t save(duck::Connection& connection);
  /// Notes that the commit has succeeded. `save` and `confirm` are called under the commit lock.
  void confirm(int64_t saved) { saved_ = std::max(saved_, saved); }

 private:
  std::atomic<int64_t>& counter_;
  std::mutex loading_;
  std::atomic<bool> is_loaded_ = false;
  int64_t saved_ = 0;
};

}  // namespace ingot::engine
