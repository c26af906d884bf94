#include "base/ranges.h"
#include "delta/rules.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::delta {
namespace {

/// The change in one inner input. An outer row is affected if it meets `conditions` with some row
/// of `change`.
struct InnerChange {
  PlanPtr change;
  Exprs conditions;
};

// A part's conditions are those directly above it.
void collect_parts(const PlanPtr& inner, const Exprs& above, const Columns& outer,
                   std::vector<UncorrelatedPart>& parts) {
  if (inner->is_correlated()) {
    const auto* filter = inner->as<plan::Filter>();
    for (const auto& input : inner->inputs)
      collect_parts(input, filter ? concatenated(above, filter->conditions) : Exprs(), outer,
                    parts);
    return;
  }
  const Columns known = concatenated(outer, inner->columns);
  parts.push_back({inner, filtered(above, [&](const ExprPtr& condition) {
                     return plan::reads_only(condition, known);
                   })});
}

Plans inputs_at(Deriver& deriver, const PlanPtr& plan, const PlanPtr& first, Moment moment) {
  Plans inputs{first};
  for (size_t i = 1; i < plan->inputs.size(); ++i)
    inputs.push_back(deriver.at(plan->inputs[i], moment));
  return inputs;
}

}  // namespace

std::vector<UncorrelatedPart> uncorrelated_parts(const plan::Plan& plan) {
  const auto* join = plan.as<plan::SideJoin>();
  std::vector<UncorrelatedPart> parts;
  for (size_t i = 1; i < plan.inputs.size(); ++i)
    collect_parts(plan.inputs[i], join ? join->conditions : Exprs(), plan.input()->columns, parts);
  return parts;
}

PlanPtr evaluate_for(Deriver& deriver, const PlanPtr& plan, const PlanPtr& first, Moment moment) {
  return deriver.reducer.reduce_by_first_input(
      plan::with_inputs(plan, inputs_at(deriver, plan, first, moment)));
}

PlanPtr evaluate_for(Deriver& deriver, const PlanPtr& plan, const Affected& affected,
                     Moment moment) {
  if (!affected.is_everything) return evaluate_for(deriver, plan, affected.rows, moment);
  return plan::with_inputs(plan, inputs_at(deriver, plan, affected.rows, moment));
}

Change follow_first_input(Deriver& deriver, const PlanPtr& plan) {
  const Change first = deriver.change(plan->input());
  if (!first) return {};
  const PlanPtr rows = evaluate_for(deriver, plan, first.rows, Moment::New);
  return plan::is_always_empty(*rows) ? Change() : Change{rows, first.signs};
}

Affected affected_rows(Deriver& deriver, const PlanPtr& plan) {
  const Columns& columns = plan->input()->columns;
  std::vector<InnerChange> changes;
  for (const auto& [rows, conditions] : uncorrelated_parts(*plan)) {
    if (const Change change = deriver.consolidated(rows))
      changes.push_back({change.rows, conditions});
  }
  if (changes.empty()) return {};
  const PlanPtr all = deriver.at(plan->input(), Moment::Old);
  if (std::ranges::any_of(
          changes, [](const InnerChange& inner_change) { return inner_change.conditions.empty(); }))
    return {all, true};

  // Each part excludes the rows of earlier parts, so that no row is counted twice.
  Plans parts;
  for (size_t i = 0; i < changes.size(); ++i) {
    const InnerChange& inner_change = changes[i];
    PlanPtr part = deriver.reducer.reduced(
        all, inner_change.change,
        equalities(inner_change.conditions, columns, inner_change.change->columns));
    if (plan::is_always_empty(*part)) continue;
    part = plan::side_join(sql::JoinKind::Semi, part, inner_change.change, inner_change.conditions);
    for (size_t j = 0; j < i; ++j)
      part = plan::side_join(sql::JoinKind::Anti, part, changes[j].change, changes[j].conditions);
    parts.push_back(part);
  }
  return {parts.empty() ? nullptr : deriver.context.store(plan::combine(parts, columns))};
}

}  // namespace ingot::delta
