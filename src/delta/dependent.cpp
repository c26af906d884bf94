#include "base/ranges.h"
#include "delta/rules.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::delta {

// For a value v(row, R):  d = (dL, v(R')) + (F, v(R')) - (F, v(R)),
// where F is the part of L whose value differs between R and R'.
Change dependent_rule(Deriver& deriver, const PlanPtr& plan) {
  std::vector<Change> terms{follow_first_input(deriver, plan)};
  const Affected affected = affected_rows(deriver, plan);
  if (!affected.rows) return terms[0];

  const ColumnId value = plan->columns.back();
  const ColumnId old_value = plan::new_column();
  const PlanPtr before = evaluate_for(deriver, plan, affected, Moment::Old);
  const PlanPtr after = evaluate_for(deriver, plan, affected, Moment::New);
  Plans inputs = before->inputs;
  inputs[0] = after;
  Exprs agreements;
  for (const auto& part : exact_values({value}, deriver.types)) {
    agreements.push_back(
        sql::same(part, plan::in_terms_of(part, {value}, {sql::column(old_value)})));
  }
  const PlanPtr both = plan::make(plan->op, inputs, {old_value});
  if (const PlanPtr flipped =
          deriver.workspace.store(plan::filter(both, {sql::negation(sql::all_of(agreements))}))) {
    terms.push_back(added(plan::keep(flipped, plan->columns)));
    terms.push_back(
        removed(plan::project(flipped, concatenated(plan::unchanged(plan->input()->columns),
                                                    {{value, sql::column(old_value)}}))));
  }
  return sum(terms, plan->columns);
}

}  // namespace ingot::delta
