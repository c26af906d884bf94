#pragma once

#include <functional>

#include "plan/plan.h"
#include "sql/rewrite.h"

namespace ingot::plan {

bool is_column(const ExprPtr& value);
ColumnSet columns_in(const Exprs& values);
/// Whether `value` reads nothing but `columns`.
bool reads_only(const ExprPtr& value, const Columns& columns);
bool is_constant(const ExprPtr& value);
/// `value`, with each of `columns` replaced by the matching one of `values`.
ExprPtr in_terms_of(const ExprPtr& value, const Columns& columns, const Exprs& values);

Columns input_columns(const Plan& plan);
/// The operator's own expressions.
Exprs expressions(const Plan& plan);
Operator map_expressions(Operator op, const sql::ExprMap& map);

/// Each node once, after its inputs.
Plans in_order(const PlanPtr& root);
bool any_node(const PlanPtr& root, const std::function<bool(const Plan&)>& test);

/// Gets a node over its new inputs; returns what replaces it.
using NodeMap = std::function<PlanPtr(const PlanPtr& node)>;
/// From the leaves up. A shared node stays shared.
PlanPtr transform(const PlanPtr& root, const NodeMap& map);

/// Whether the plan is empty whatever its inputs hold, as under LIMIT 0.
bool is_always_empty(const Plan& plan);

}  // namespace ingot::plan
