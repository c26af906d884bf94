#pragma once

#include "refresh/compile/compile.h"

/// What a change of definitions means for each dynamic table, found without reading a row.
namespace ingot::refresh {

struct Impact {
  enum class Cost {
    Nothing,
    /// It is refreshed incrementally, by the change in its inputs.
    Follows,
    /// Its new rows come from stored stages, or from an earlier build.
    Reuses,
    Rebuild,
    FirstBuild,
    Fails
  };

  catalog::ObjectPtr table;
  Cost cost = Cost::Nothing;
  std::string reason;
  /// Whether rows may come or go, and so any column may change.
  bool changes_rows = false;
  /// Otherwise, the ids of the columns whose values may change, new ones included.
  std::set<int> changed_columns;
  /// Null for a table that no query defines, and for one that fails.
  std::shared_ptr<const Compiled> compiled;
  /// Whether its stored stages or rows no longer belong to its plan.
  bool has_new_plan = false;

  bool changes_anything() const { return changes_rows || !changed_columns.empty(); }
};

/// The impact of the transaction's edits on `tables`, which must be in topological order.
std::vector<Impact> impacts_on(Transaction& transaction, CompiledCache& cache,
                               const std::vector<ObjectId>& tables);

}  // namespace ingot::refresh
