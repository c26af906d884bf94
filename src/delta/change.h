#pragma once

#include "plan/build.h"

namespace ingot::delta {

using plan::ColumnId;
using plan::Columns;
using plan::PlanPtr;
using plan::Plans;
using sql::ExprPtr;
using sql::Exprs;

/// The column with a row's weight: how many copies are added, or if negative, removed.
inline constexpr ColumnId kWeight = 0;

enum class Signs {
  /// Every weight is 1.
  InsertsOnly,
  Mixed,
};

/// A delta (Z-set): a bag of rows with signed weights, given as the plan that computes it.
struct Change {
  /// Has the changed plan's columns and kWeight. Null when nothing changed.
  PlanPtr rows;
  Signs signs = Signs::InsertsOnly;

  explicit operator bool() const { return rows != nullptr; }
};

Columns with_weight(Columns columns);
/// The condition `kWeight <comparison> 0`.
ExprPtr weight_is(const char* comparison);
/// `rows` as a change of weight 1, or -1. Null rows give no change.
Change added(const PlanPtr& rows);
Change removed(const PlanPtr& rows);
Change negated(const Change& change);
Change sum(const std::vector<Change>& changes, const Columns& columns);

/// Expressions that are all equal only for identical rows: the columns, plus a discriminator for
/// each type in which equal values can differ, as 0.0 and -0.0 do.
Exprs exact_values(const Columns& columns, const plan::ColumnTypes& types);
/// For each column in which equal values can differ, the condition that its value is such a one.
Exprs lookalike_tests(const Columns& columns, const plan::ColumnTypes& types);
/// Sums the weights of identical rows, and drops those that cancel. A change of inserts only is
/// returned as it is.
PlanPtr consolidate(const Change& change, const plan::ColumnTypes& types);
/// The added rows of a consolidated change, each repeated as often as its weight says.
PlanPtr added_copies(const Change& change);
/// The rows with a negative weight.
PlanPtr removals(const PlanPtr& rows);

}  // namespace ingot::delta
