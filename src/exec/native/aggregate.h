#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// Aggregate calls over a batch, by DuckDB's own functions.
class AggregateCalls {
 public:
  AggregateCalls(const Program& program, const Exprs& calls, const Columns& results,
                 const Columns& layout);

  /// The results for each of `count` groups. `rows` chooses from the batch, and `groups` has the
  /// group of each chosen row.
  RowBatch operator()(const Scope& scope, const RowBatch& batch, const Indexes& rows,
                      const Indexes& groups, size_t count) const;

 private:
  std::optional<engine::BatchQuery> query_;
  RowBatch no_rows_;
};

/// A plan::Aggregate, computed from all the rows of its groups.
class Aggregation {
 public:
  /// With an `owner`, which numbers the outer rows of a subquery, each of those has its own groups.
  /// The results then have it as a last column.
  Aggregation(Run& run, const Plan& node, const Columns& layout,
              std::optional<ColumnId> owner = std::nullopt);

  /// Without keys, each of the owners has one group, even if it has no rows.
  RowBatch operator()(const RowBatch& rows, const Scope& scope, size_t owners = 1) const;

 private:
  AggregateCalls calls_;
  RowBatch::Positions keys_;
  RowBatch::Positions owner_;
};

}  // namespace ingot::exec::native
