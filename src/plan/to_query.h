#pragma once

#include "plan/plan.h"

namespace ingot::plan {

/// The name that `to_query` gives a column.
std::string column_name(ColumnId column);

/// Lowers a plan to a query tree. Its inputs must already have been replaced by Relation nodes.
sql::QueryPtr to_query(const PlanPtr& plan);

/// Like `to_query`, with the nodes of plan::Sharing as CTEs.
sql::QueryPtr to_query_with_ctes(const PlanPtr& root);

}  // namespace ingot::plan
