#pragma once

#include "delta/deriver.h"

/// One rule for each operator. In the identities, dX is the change in X, and X' is X after it.
namespace ingot::delta {

Change map_rule(Deriver& deriver, const PlanPtr& plan);
Change union_rule(Deriver& deriver, const PlanPtr& plan);
Change inner_join_rule(Deriver& deriver, const PlanPtr& plan);
Change side_join_rule(Deriver& deriver, const PlanPtr& plan);
Change dependent_rule(Deriver& deriver, const PlanPtr& plan);

/// Shared by the last two. `plan` over the few rows `first`, with its other inputs at `moment`.
PlanPtr evaluate_for(Deriver& deriver, const PlanPtr& plan, const PlanPtr& first, Moment moment);
/// `plan` over the change in its first input.
Change follow_first_input(Deriver& deriver, const PlanPtr& plan);

struct Affected {
  /// Old rows of the first input. Null if there are none.
  PlanPtr rows;
  /// Nothing ties the change to particular rows, so `rows` are all of them, and are not stored.
  bool is_everything = false;
};
/// The rows whose result the change in the other inputs of `plan` can alter.
Affected affected_rows(Deriver& deriver, const PlanPtr& plan);
/// `plan` over `affected`.
PlanPtr evaluate_for(Deriver& deriver, const PlanPtr& plan, const Affected& affected,
                     Moment moment);

struct StageUpdate {
  /// Some of the stored rows.
  PlanPtr leaving;
  PlanPtr arriving;
};

StageUpdate merge_aggregates_rule(Deriver& deriver, const plan::Stage& stage,
                                  const PlanPtr& stored);
StageUpdate keep_winners_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored);
StageUpdate recompute_keys_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored);
StageUpdate recompute_all_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored);

/// The stage's rows for the stored `keys`, from its input as it is now.
PlanPtr recomputed(Deriver& deriver, const plan::Stage& stage, const PlanPtr& keys);

}  // namespace ingot::delta
