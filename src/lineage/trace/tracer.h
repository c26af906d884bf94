#pragma once

#include "lineage/trace/plan_reader.h"
#include "refresh/schedule/graph.h"

/// TRACE: from some rows of a table, the rows upstream that they were computed from.
namespace ingot::lineage {

/// Some rows of a table, with each of its columns and then stored::kIdentity.
struct Traced {
  /// Materialized; null if there are none.
  plan::PlanPtr rows;
  /// Why the trace goes no further from here; empty if it does, or if this is a base table.
  std::string obstacle;
};

struct TraceRequest {
  catalog::ObjectId table = 0;
  /// Over the table's stored names; null for all rows.
  sql::ExprPtr condition;
  /// Whether the trace may pass through a table.
  std::function<bool(catalog::ObjectId)> may_enter;
  /// Whether the user may know all that a table holds.
  std::function<bool(catalog::ObjectId)> may_read;

  /// Throws an Unsupported error unless `may_read` holds for every input, as the rows that a join
  /// keeps of one side reveal something of the other.
  void require_readable(const plan::StagedPlan& plan) const;
};

/// The rows that meet the request, and those of each table upstream that they come from.
std::map<catalog::ObjectId, Traced> trace(storage::Transaction& transaction,
                                          refresh::CompiledCache& cache,
                                          const refresh::Graph& graph, const TraceRequest& request);

/// The columns of Traced::rows.
std::vector<int> traced_columns(const catalog::Object& table);

/// Those of `rows`, which has these stored columns, that meet a condition on their stored names.
plan::PlanPtr rows_where(const plan::PlanPtr& rows, const std::vector<int>& columns,
                         const sql::ExprPtr& condition);

}  // namespace ingot::lineage
