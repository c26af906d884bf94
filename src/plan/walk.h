#pragma once

#include <functional>

#include "plan/plan.h"
#include "sql/rewrite.h"

namespace ingot::plan {

bool is_column(const ExprPtr& value);
ColumnSet columns_in(const Exprs& values);
/// Whether `value` reads nothing but `columns`.
bool reads_only(const ExprPtr& value, const Columns& columns);
/// Whether `value` has no column and no subquery. It may still read the clock.
bool is_constant(const ExprPtr& value);
/// `value`, with each of `columns` replaced by the matching one of `values`.
ExprPtr in_terms_of(const ExprPtr& value, const Columns& columns, const Exprs& values);

Columns input_columns(const Plan& plan);
/// The operator's own expressions.
Exprs expressions(const Plan& plan);
Operator map_expressions(Operator op, const sql::ExprMap& map);

/// Each node once, in topological order: inputs first.
Plans in_order(const PlanPtr& root);
bool any_node(const PlanPtr& root, const std::function<bool(const Plan&)>& test);

/// Takes a node whose inputs are already transformed, and returns its replacement.
using NodeMap = std::function<PlanPtr(const PlanPtr& node)>;
/// Rewrites a plan bottom-up. A shared node is mapped once, and stays shared.
PlanPtr transform(const PlanPtr& root, const NodeMap& map);

/// Like `transform`, but only `nodes` are mapped.
PlanPtr replaced(const PlanPtr& root, const Plans& nodes, const NodeMap& map);

/// A plan that uses a node twice at each of many levels is small, but a query has a copy for each
/// use. These are the nodes to compute only once, so that the copies stay few.
struct Sharing {
  /// Inputs first. Empty for all but very large plans.
  Plans nodes;
  /// The most operators that are then left in one query.
  size_t largest_part = 0;

  static Sharing of(const PlanPtr& root);
};

/// Whether the node is a LIMIT 0, and so is empty whatever its input is.
bool is_always_empty(const Plan& plan);

}  // namespace ingot::plan
