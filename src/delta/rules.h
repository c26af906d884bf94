#pragma once

#include "delta/deriver.h"

/// The delta rules, one for each operator. Each definition states its identity, in which dX is the
/// change in X, and X' is X after the change.
namespace ingot::delta {

Change map_rule(Deriver& deriver, const PlanPtr& plan);
Change union_rule(Deriver& deriver, const PlanPtr& plan);
Change inner_join_rule(Deriver& deriver, const PlanPtr& plan);
Change side_join_rule(Deriver& deriver, const PlanPtr& plan);
Change dependent_rule(Deriver& deriver, const PlanPtr& plan);

/// Helpers of side_join_rule and dependent_rule.
/// Evaluates `plan` with the few rows `first` as its first input, and its other inputs at `moment`.
PlanPtr evaluate_for(Deriver& deriver, const PlanPtr& plan, const PlanPtr& first, Moment moment);
/// The term dL op R': `plan` over the change in its first input, and the new rows of the others.
Change follow_first_input(Deriver& deriver, const PlanPtr& plan);

/// A part of a SideJoin's or a Dependent's other inputs that reads no outer column. A change in its
/// rows matters only to those rows of the first input that meet `conditions` with it.
struct UncorrelatedPart {
  PlanPtr rows;
  Exprs conditions;
};
std::vector<UncorrelatedPart> uncorrelated_parts(const plan::Plan& plan);

struct Affected {
  /// Old rows of the first input. Null if there are none.
  PlanPtr rows;
  /// Set if no condition ties the change to particular rows. `rows` are then the whole input, and
  /// are not materialized.
  bool is_everything = false;
};
/// The rows of `plan`'s first input whose result a change in its other inputs can alter.
Affected affected_rows(Deriver& deriver, const PlanPtr& plan);
/// Evaluates `plan` with `affected` as its first input, and its other inputs at `moment`.
PlanPtr evaluate_for(Deriver& deriver, const PlanPtr& plan, const Affected& affected,
                     Moment moment);

/// The rows to delete from a stage's table, and those to insert. Either may be null.
struct StageUpdate {
  /// A subset of the stored rows.
  PlanPtr leaving;
  PlanPtr arriving;
};

/// One rule for each plan::Strategy. `stored` are the stage's rows before the update.
StageUpdate merge_aggregates_rule(Deriver& deriver, const plan::Stage& stage,
                                  const PlanPtr& stored);
StageUpdate keep_winners_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored);
StageUpdate recompute_keys_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored);
StageUpdate recompute_all_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored);

/// Recomputes the stage's rows for the materialized `keys`, from its new input.
PlanPtr recomputed(Deriver& deriver, const plan::Stage& stage, const PlanPtr& keys);

}  // namespace ingot::delta
