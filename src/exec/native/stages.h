#pragma once

#include "exec/native/changes.h"

/// How each kind of stage follows the change in its input.
namespace ingot::exec::native {

/// The rows that leave and enter a stage. One that would do both is in neither.
StageUpdate update_of_stage(Changes& changes, size_t index);

/// The groups or partitions of a stage that a change touches.
class TouchedKeys {
 public:
  /// `change` is that of the stage's input.
  TouchedKeys(Run& run, size_t stage, const RowBatch& change);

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
RowBatch merged_aggregates(Run& run, const plan::Stage& stage, const RowBatch& change,
                           const TouchedKeys& touched);

}  // namespace ingot::exec::native
