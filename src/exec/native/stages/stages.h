#pragma once

#include "exec/native/changes.h"

/// How each kind of stage follows the change in its input.
namespace ingot::exec::native {

/// The rows that leave and enter a stage. One that would do both is in neither.
StageUpdate update_of_stage(Changes& changes, size_t index);

/// The groups or partitions of a stage that a change touches.
class TouchedKeys {
 public:
  /// `change` is that of the stage's input. If `quota` is exceeded, no stored rows are read.
  TouchedKeys(Run& run, size_t stage, const RowBatch& change, storage::Quota* quota = nullptr);

  size_t size() const { return groups_.size(); }
  /// One row for each group.
  const RowBatch& keys() const { return keys_; }
  const Indexes& groups_of_change() const { return groups_.of_rows(); }
  /// The stage's rows for these groups, as the `leaving` half of an update.
  const StageUpdate& stored() const { return stored_; }
  const Indexes& groups_of_stored() const { return groups_of_stored_; }

  /// The new rows of the stage's input in the `chosen` groups. Their owners are places in `chosen`.
  Subquery::Results input_rows(const Indexes& chosen) const;

 private:
  Run& run_;
  const plan::Stage& stage_;
  duck::Groups groups_;
  RowBatch keys_;
  StageUpdate stored_;
  Indexes groups_of_stored_;
};

/// The new rows of a plan::Strategy::MergeAggregates stage, for the touched groups.
RowBatch merged_aggregates(Run& run, size_t stage, const RowBatch& change,
                           const TouchedKeys& touched);
/// The update of a window, from the stored rows around the change. Unset if that cannot be done.
std::optional<StageUpdate> update_of_segments(Run& run, size_t stage, const RowBatch& change);
/// Whether a recursion's step treats each row of the work table by itself.
bool has_linear_step(const Plan& recursion);
/// The update of a recursion by delete and rederive. Unset unless its step is linear.
std::optional<StageUpdate> update_of_recursion(Changes& changes, size_t stage);
/// The stage's rows for whole groups of its input.
RowBatch body_over(Run& run, const plan::Stage& stage, const RowBatch& rows);

/// The conditions that each of `values` equals the matching column of `keys`. Where no key is NULL,
/// they use =, since that can also be looked up on the right of a left join.
Exprs key_conditions(const Exprs& values, const Columns& keys, bool has_nulls);
bool may_have_nulls(const RowBatch& keys);

/// The changed rows, as the input of one aggregate call.
struct Contributions {
  /// The call's argument, which is NULL in a row that it leaves out.
  duck::Column values;
  std::vector<int64_t> weights;
  /// The touched group of each row.
  Indexes groups;
};
/// The argument of a call of a mergeable state, over the stage's input, with its FILTER applied.
ExprPtr filtered_argument(const sql::Expr& call);

/// For a DISTINCT call: the values that enter a `wanted` group, or leave it, each once.
Contributions distinct_contributions(Run& run, size_t stage, size_t call, const Contributions& rows,
                                     const TouchedKeys& touched, const std::vector<bool>& wanted);

}  // namespace ingot::exec::native
