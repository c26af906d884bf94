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

  /// Whether it can follow a change within a window's partition, or within a recursion.
  static bool follows_change_within(const plan::StagedPlan& plan, const plan::Stage& stage);

  /// Throws `needs_statements`, having written nothing, if the work turns out to be too large,
  /// and likewise native::WidespreadChange.
  Outcome propagate(const Target& target);

 private:
  storage::Transaction& transaction_;
  const Job& job_;
};

}  // namespace ingot::exec
