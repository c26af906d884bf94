#pragma once

#include "refresh/compile/compile.h"

/// A measure is a subquery of a table's gate that gives the value of a dataset rule. One that can
/// be maintained incrementally is computed by further stages of the table's plan.
namespace ingot::refresh {

/// Replaces each measure for which `replacement` returns a query. It gets the measure's number, and
/// its query.
sql::QueryPtr with_measures(
    const sql::QueryPtr& gate,
    const std::function<sql::QueryPtr(size_t, const sql::QueryPtr&)>& replacement);

/// A gate's incremental measures, planned together so that they share stages.
struct Measures {
  /// One row, with a column for each. Null if there is none.
  plan::PlanPtr plan;
  std::vector<size_t> numbers;
  /// Their SQL, for fingerprints.
  std::string text;
};

/// Plans the measures that read only `inputs`. Adds the plan's types to `types`.
Measures plan_measures(Transaction& transaction, const catalog::Object& table,
                       const std::set<ObjectId>& inputs, plan::ColumnTypes& types);

}  // namespace ingot::refresh
