#include "lineage/trace/backward_pass.h"

#include "base/ranges.h"
#include "plan/build.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::lineage {

using plan::Columns;
using plan::PlanPtr;

namespace {

PlanPtr distinct(const PlanPtr& rows, const Columns& columns) {
  return columns.empty() ? plan::make(plan::Generate{}, {})
                         : plan::aggregate(plan::keep(rows, columns), columns, {});
}

Columns with_outer(Columns columns, const plan::Plan& node) {
  for (const plan::ColumnId column : node.outer) {
    if (!contains(columns, column)) columns.push_back(column);
  }
  return columns;
}

}  // namespace

void BackwardPass::follow(const PlanPtr& wanted) {
  descend(plan_.result, matching(result(), wanted, wanted->columns));
  // A stage reads only earlier ones, so each is followed once, however many paths lead to it.
  while (!reached_.empty()) {
    const auto last = reached_.extract(std::prev(reached_.end()));
    const plan::Stage& stage = plan_.stages.at(last.key());
    const auto& [node, parts] = last.mapped();
    const PlanPtr rows = deriver_.reducer.stored(
        parts.size() == 1 ? parts[0] : plan::make(plan::Union{}, parts, node->columns));
    stage.is_ranking() ? through_ranking(node, stage, rows) : descend(stage.body, rows);
  }
}

// A correlated plan is evaluated for the enclosing rows among the keys, and keeps their columns.
PlanPtr BackwardPass::matching(PlanPtr candidates, const PlanPtr& keys, Columns columns) {
  std::erase_if(columns, [&](plan::ColumnId column) {
    const auto type = plan_.types.find(column);
    return floats_ == Floats::MayDiffer && type != plan_.types.end() && type->second.is_float();
  });
  if (candidates->is_correlated()) {
    columns = with_outer(columns, *candidates);
    candidates = beside(keys, candidates, {});
  }
  return deriver_.reducer.restricted(candidates, deriver_.reducer.stored(keys), columns);
}

// The rows of `inner` that meet the conditions with one of `rows`, with what they read of those.
PlanPtr BackwardPass::beside(const PlanPtr& rows, const PlanPtr& inner,
                             const sql::Exprs& conditions) {
  PlanPtr filtered = plan::filter(inner, conditions);
  if (!filtered->is_correlated()) return filtered;
  const PlanPtr enclosing = deriver_.reducer.stored(distinct(rows, with_outer({}, *filtered)));
  const plan::Pairing pairing =
      inner->is_correlated() ? plan::Pairing::Lateral : plan::Pairing::Plain;
  if (pairing == plan::Pairing::Plain) {
    const PlanPtr joined = deriver_.reducer.join_outward({enclosing, inner}, 0, conditions);
    return joined ? joined : plan::inner_join({enclosing, inner}, {sql::boolean(false)});
  }
  return deriver_.reducer.reduce_by_first_input(
      plan::make(plan::SideJoin{sql::JoinKind::Inner, pairing}, {enclosing, filtered}));
}

// `found` are rows of the node, with the enclosing queries' columns that it reads.
void BackwardPass::descend(const PlanPtr& node, const PlanPtr& found) {
  if (plan::is_always_empty(*node) ||
      (node->inputs.empty() && !node->as<plan::Scan>() && !node->as<plan::StageScan>()))
    return;
  const PlanPtr rows = deriver_.reducer.stored(found);
  if (plan::is_always_empty(*rows)) return;
  const auto by_keys = [&](const Columns& keys) {
    descend(node->input(), matching(rows_of(node->input()), rows, keys));
  };
  if (node->as<plan::Scan>()) {
    visit_(*node, rows);
  } else if (const auto* scan = node->as<plan::StageScan>()) {
    reached_.try_emplace(scan->stage, Reached{node})
        .first->second.parts.push_back(plan::keep(rows, node->columns));
  } else if (const auto* project = node->as<plan::Project>()) {
    through_values(node, node->input(), project->values, rows);
  } else if (node->as<plan::Union>()) {
    for (const PlanPtr& input : node->inputs)
      through_values(node, input, plan::references(input->columns), rows);
  } else if (const auto* grouped = node->as<plan::Aggregate>()) {
    by_keys(grouped->keys);
  } else if (const auto* window = node->as<plan::Window>()) {
    by_keys(window->partition);
  } else if (const auto* limit = node->as<plan::Limit>();
             limit && (limit->skip || limit->is_percent)) {
    by_keys({});
  } else if (node->as<plan::Recursion>()) {
    read_whole(node);
  } else {
    through_join(node, rows);
  }
}

void BackwardPass::through_values(const PlanPtr& node, const PlanPtr& input,
                                  const sql::Exprs& values, const PlanPtr& rows) {
  plan::Assignments computed;
  plan::Assignments keys = plan::unchanged(with_outer({}, *node));
  Columns compared;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto type = plan_.types.find(node->columns[i]);
    if (floats_ == Floats::MayDiffer && type != plan_.types.end() && type->second.is_float())
      continue;
    compared.push_back(computed.emplace_back(plan::new_column(), values[i]).first);
    keys.emplace_back(compared.back(), sql::column(node->columns[i]));
  }
  descend(input,
          matching(plan::extend(rows_of(input), computed), plan::project(rows, keys), compared));
}

// Follows rows through a join, or through an operator that passes its one input's columns on. The
// right side of an anti join is not followed, as its rows only ever remove a result.
void BackwardPass::through_join(const PlanPtr& node, const PlanPtr& rows) {
  const auto* join = node->as<plan::SideJoin>();
  descend(node->input(), rows);
  for (size_t i = 1; i < node->inputs.size(); ++i) {
    const PlanPtr& input = node->inputs[i];
    if (node->as<plan::Dependent>()) {
      descend(input, beside(rows, rows_of(input), {}));
    } else if (!join || join->kind == sql::JoinKind::Inner) {
      descend(input, rows);
    } else if (join->kind == sql::JoinKind::Semi) {
      descend(input, plan::keep(beside(rows, rows_of(input), join->conditions),
                                with_outer(input->columns, *input)));
    } else if (join->kind == sql::JoinKind::Left) {
      // An unmatched row has NULLs on the right, which no row there need have.
      descend(input,
              matching(rows_of(input), plan::filter(rows, join->conditions), input->columns));
    }
  }
}

// A row's rank depends only on the top rows of its partition, which the stage has.
void BackwardPass::through_ranking(const PlanPtr& node, const plan::Stage& stage,
                                   const PlanPtr& rows) {
  descend(stage.input, matching(rows_of(node), rows, stage.keys));
}

void BackwardPass::read_whole(const PlanPtr& node) {
  for (const PlanPtr& part : plan::in_order(node)) {
    if (part->inputs.empty() && !part->is_correlated()) descend(part, rows_of(part));
  }
}

}  // namespace ingot::lineage
