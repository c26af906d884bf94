#pragma once

#include "plan/plan.h"

namespace ingot::plan {

/// The name that `to_query` gives a column.
std::string column_name(ColumnId column);

/// A query for a plan whose inputs have been replaced by relations.
sql::QueryPtr to_query(const PlanPtr& plan);

}  // namespace ingot::plan
