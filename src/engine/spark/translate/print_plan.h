#pragma once

#include <functional>

#include "engine/engine.h"
#include "plan/plan.h"

namespace ingot::engine::spark {

/// Returns a query that reads a node's rows from a view, or an empty string if the node is to be
/// computed.
using ReadRows = std::function<std::string(const plan::PlanPtr&)>;

/// Prints a plan as a query in Spark's SQL, whose columns have the plan's names and types.
std::string print_plan(LocalConnection& connection, const plan::PlanPtr& root,
                       const plan::ColumnTypes& types, const ReadRows& read_rows);

}  // namespace ingot::engine::spark
