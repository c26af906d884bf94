#pragma once

#include "exec/executor.h"

namespace ingot::exec {

/// The executor that works on batches in memory, and looks rows up in indexes.
class NativeExecutor {
 public:
  NativeExecutor(storage::Transaction& transaction, const Job& job)
      : transaction_(transaction), job_(job) {}

  /// Why the plan can never run natively; empty if it can.
  static std::string obstacle(const plan::StagedPlan& plan);

  /// Throws `needs_statements`, having written nothing, if the work turns out to be too large.
  Outcome propagate(const Target& target);

 private:
  storage::Transaction& transaction_;
  const Job& job_;
};

}  // namespace ingot::exec
