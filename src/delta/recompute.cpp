#include <algorithm>

#include "delta/rules.h"
#include "plan/walk.h"

namespace ingot::delta {

PlanPtr recomputed(Deriver& deriver, const plan::Stage& stage, const PlanPtr& keys) {
  return stage.over(
      deriver.reducer.restricted(deriver.at(stage.input, Moment::New), keys, stage.keys));
}

// With K the keys of dX:  S' = S - S|K + f(X'|K)
StageUpdate recompute_keys_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored) {
  const Change input = deriver.consolidated(stage.input);
  if (!input) return {};
  return {deriver.reducer.restricted(stored, input.rows, stage.keys),
          recomputed(deriver, stage, input.rows)};
}

namespace {

bool has_changed(Deriver& deriver, const PlanPtr& plan) {
  if (!plan->is_correlated() && !plan->as<plan::Recursion>() &&
      std::ranges::none_of(plan->inputs, std::mem_fn(&plan::Plan::is_correlated)))
    return static_cast<bool>(deriver.consolidated(plan));
  return std::ranges::any_of(plan->inputs,
                             [&](const PlanPtr& input) { return has_changed(deriver, input); });
}

}  // namespace

// S' = f(X'), if dX is not empty.
StageUpdate recompute_all_rule(Deriver& deriver, const plan::Stage& stage, const PlanPtr& stored) {
  if (!has_changed(deriver, stage.body)) return {};
  return {stored, deriver.at(stage.body, Moment::New)};
}

}  // namespace ingot::delta
