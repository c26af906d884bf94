#include "base/ranges.h"
#include "delta/rules.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::delta {
namespace {

/// An outer row is affected if some row of `change` meets `conditions` with it.
struct Touch {
  PlanPtr change;
  Exprs conditions;
};

// An inner row matters to an outer row only if it passes the conditions just above it.
void collect_touches(Deriver& deriver, const PlanPtr& inner, const Exprs& above,
                     const Columns& outer, std::vector<Touch>& touches) {
  if (inner->is_correlated()) {
    const auto* filter = inner->as<plan::Filter>();
    for (const auto& input : inner->inputs) {
      collect_touches(deriver, input, filter ? concatenated(above, filter->conditions) : Exprs(),
                      outer, touches);
    }
  } else if (const Change change = deriver.settled(inner)) {
    const Columns known = concatenated(outer, inner->columns);
    touches.push_back({change.rows, filtered(above, [&](const ExprPtr& condition) {
                         return plan::reads_only(condition, known);
                       })});
  }
}

Plans inputs_at(Deriver& deriver, const PlanPtr& plan, const PlanPtr& first, Moment moment) {
  Plans inputs{first};
  for (size_t i = 1; i < plan->inputs.size(); ++i)
    inputs.push_back(deriver.at(plan->inputs[i], moment));
  return inputs;
}

}  // namespace

PlanPtr evaluate_for(Deriver& deriver, const PlanPtr& plan, const PlanPtr& first, Moment moment) {
  return deriver.narrower.for_few_rows(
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
  const auto* join = plan->as<plan::SideJoin>();
  std::vector<Touch> touches;
  for (size_t i = 1; i < plan->inputs.size(); ++i) {
    collect_touches(deriver, plan->inputs[i], join ? join->conditions : Exprs(), columns, touches);
  }
  if (touches.empty()) return {};
  const PlanPtr all = deriver.at(plan->input(), Moment::Old);
  if (std::ranges::any_of(touches, [](const Touch& touch) { return touch.conditions.empty(); }))
    return {all, true};

  // Each part leaves out the rows of the parts before it.
  Plans parts;
  for (size_t i = 0; i < touches.size(); ++i) {
    const Touch& touch = touches[i];
    PlanPtr part = deriver.narrower.narrowed(
        all, touch.change, equalities(touch.conditions, columns, touch.change->columns));
    if (plan::is_always_empty(*part)) continue;
    part = plan::side_join(sql::JoinKind::Semi, part, touch.change, touch.conditions);
    for (size_t j = 0; j < i; ++j)
      part = plan::side_join(sql::JoinKind::Anti, part, touches[j].change, touches[j].conditions);
    parts.push_back(part);
  }
  return {parts.empty() ? nullptr : deriver.workspace.store(plan::combine(parts, columns))};
}

}  // namespace ingot::delta
