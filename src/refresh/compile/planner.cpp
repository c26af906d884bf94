#include "refresh/compile/planner.h"

#include "base/limits.h"
#include "plan/lookalikes.h"
#include "plan/passes.h"
#include "plan/validate.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::refresh {
namespace {

using plan::PlanPtr;

// The same rows, by way of an aggregate that counts the copies of each, and so becomes a stage.
PlanPtr through_stage(const PlanPtr& rows, const plan::ColumnTypes& types) {
  const sql::Exprs exact = delta::exact_values(rows->columns, types);
  plan::Assignments more;
  for (size_t i = rows->columns.size(); i < exact.size(); ++i)
    more.emplace_back(plan::new_column(), exact[i]);
  const PlanPtr keyed = plan::extend(rows, more);
  const plan::ColumnId count = plan::new_column();
  const sql::ExprPtr copies = sql::call("unnest", {sql::call("range", {sql::column(count)})});
  return plan::keep(
      plan::make(plan::Expand{{copies}},
                 {plan::aggregate(keyed, keyed->columns, {{count, sql::call("count_star")}})},
                 {plan::new_column()}),
      rows->columns);
}

}  // namespace

Planner::Planner(Transaction& transaction)
    : inspector_{transaction.connection(),
                 [&transaction](const PlanPtr& rows) {
                   return plan_at(transaction.catalog(), rows, {}, Time());
                 }},
      float_sums_(transaction.warehouse().capabilities().runs_own_functions
                      ? plan::FloatSums::Exact
                      : plan::FloatSums::Recomputed) {}

// A refresh repeats a CTE for each use, and both sides of a FULL JOIN twice, unless they are
// stored.
PlanPtr Planner::with_shared_stages(const PlanPtr& root) const {
  const plan::Sharing sharing = plan::Sharing::of(root);
  if (sharing.largest_part > limits::kOperators)
    throw unsupported(limits::exceeded("it", limits::kOperators, "operator"));
  if (sharing.nodes.empty()) return root;
  const PlanPtr lean = plan::prune_columns(root);
  const plan::ColumnTypes types = plan::column_types(inspector_.readable(lean), inspector_.typer);
  return plan::replaced(lean, plan::Sharing::of(lean).nodes,
                        [&](const PlanPtr& node) { return through_stage(node, types); });
}

PlanPtr Planner::bound(const sql::QueryPtr& query) const {
  PlanPtr root = validated("binding", plan::bind(query, &inspector_));
  root = validated("storing shared parts", with_shared_stages(root));
  root = validated("pushing filters", plan::push_filters(root));
  return validated("pruning columns", plan::prune_columns(root));
}

PlanPtr Planner::typed(PlanPtr root, plan::ColumnTypes& types) const {
  root = validated("making the clock an input", plan::make_clock_an_input(root));
  types.merge(plan::column_types(inspector_.readable(root), inspector_.typer));
  root = validated("aligning unions", plan::align_unions(root, types));
  root = validated("choosing lookalikes", plan::lookalikes_as_any_value(root, types));
  return validated("dropping ASOF ties", plan::drop_asof_ties(root, types, inspector_.typer));
}

plan::StagedPlan Planner::staged(const PlanPtr& root, const plan::ColumnTypes& types,
                                 const plan::Plans& side_results) const {
  return validated("cutting into stages",
                   plan::cut_into_stages(root, types, float_sums_, side_results));
}

}  // namespace ingot::refresh
