#pragma once

#include <functional>

#include "plan/stages.h"

/// The state that a Strategy::MergeAggregates stage keeps for each group.
namespace ingot::plan {

/// An aggregate, split into a state of sums, counts, extremes and quantiles, and the results that
/// are computed from that state.
struct MergeableAggregate {
  /// An Aggregate node, whose first call counts the group's rows.
  PlanPtr state;
  Assignments results;
};
/// Unset if any call has no such state. Adds the state's columns to `types`.
std::optional<MergeableAggregate> as_mergeable(const Plan& aggregate, ColumnTypes& types,
                                               FloatSums float_sums);

/// What one call of MergeableAggregate::state holds.
enum class StateKind {
  /// A count, or a sum of exact numbers.
  Total,
  /// A sum of floats or of their squares; see duck/functions/exact_sums.h.
  ExactSum,
  /// A MIN or a MAX.
  Extreme,
  Quantile,
};
StateKind state_kind(const sql::Expr& call);
/// Whether the call's new value cannot be computed from its old one and the change alone.
bool is_holistic(const ExprPtr& call);

/// The sum of two StateKind::ExactSum values, of which the first may be NULL.
ExprPtr merged_exact_sum(const ExprPtr& stored, const ExprPtr& more);

/// The value at some fraction of a group's sorted values. MIN and MAX are those at 0 and 1.
struct Quantile {
  /// The fraction, as a decimal.
  int64_t numerator = 0;
  int64_t denominator = 1;
  bool is_descending = false;
  /// Whether it interpolates between two neighbours.
  bool is_continuous = false;
};
/// Unset for other calls, and for a fraction that is not a plain decimal.
std::optional<Quantile> as_quantile(const sql::Expr& call);

/// The average of exact numbers of the type `argument`, from their sum and count, as DuckDB's own
/// AVG rounds it. `sum_as` returns the sum, given its type. Null for other types.
ExprPtr exact_average(const Type& argument, const std::function<ExprPtr(const Type&)>& sum_as,
                      const std::function<ExprPtr()>& count);

}  // namespace ingot::plan
