#include "exec/native/pipeline.h"

#include "base/ranges.h"
#include "delta/semi_join_reduction.h"
#include "exec/native/estimate.h"
#include "exec/native/expand.h"
#include "exec/native/probe.h"
#include "exec/native/side_join.h"
#include "exec/native/subquery.h"
#include "plan/walk.h"
#include "sql/rewrite.h"

namespace ingot::exec::native {
namespace {

Columns without(const Columns& columns, const Columns& dropped) {
  return filtered(columns, [&](ColumnId column) { return !contains(dropped, column); });
}

size_t size_of(const ExprPtr& expr) {
  size_t nodes = 1;
  sql::for_each_child(*expr, [&](const ExprPtr& child) { nodes += size_of(child); });
  return nodes;
}

// Under a chain of projections that each read a column twice, a condition grows exponentially.
Exprs all_in_terms_of(const Exprs& conditions, const Columns& columns, const Exprs& values) {
  constexpr size_t kMostAddedNodes = 3000;
  return mapped(conditions, [&](const ExprPtr& condition) {
    ExprPtr result = plan::in_terms_of(condition, columns, values);
    if (size_of(result) > size_of(condition) + kMostAddedNodes)
      throw needs_statements("one of its keys is computed by too long an expression");
    return result;
  });
}

bool is_input(const Plan& node) {
  return node.as<plan::Scan>() || node.as<plan::StageScan>() || node.as<plan::ClockScan>() ||
         (node.as<plan::Generate>() && !node.is_correlated());
}

// An unmatched row of a left join has NULL on its right side, and so fails an equality there.
bool is_inner_under(const Plan& node, const Exprs& conditions, const Columns& known) {
  if (!is_plain_left_join(node)) return false;
  return std::ranges::any_of(delta::equalities(conditions, node.inputs[1]->columns, known),
                             [](const delta::Match& match) {
                               return !match.null_matches_null && plan::is_column(match.value);
                             });
}

}  // namespace

Step filter_step(const Program& program, const Columns& layout, const Exprs& conditions) {
  const auto tests = mapped(conditions, [&](const ExprPtr& condition) {
    return engine::Projection({condition}, layout, program.types(), {Type("BOOLEAN")});
  });
  return [tests](RowBatch rows, const Scope& scope) {
    for (const engine::Projection& test : tests) {
      if (rows.rows() > 0)
        rows = rows.with_rows(test(scope.connection(), rows).column(0).true_rows());
    }
    return rows;
  };
}

void PipelineBuilder::add(Step step, Columns layout) {
  steps_.push_back(std::move(step));
  layout_ = std::move(layout);
}

void PipelineBuilder::filter(const Exprs& conditions) {
  if (!conditions.empty()) add(filter_step(run_.program, layout_, conditions), layout_);
}

void PipelineBuilder::keep(const Columns& columns) {
  if (columns != layout_) project(columns, plan::references(columns));
}

void PipelineBuilder::project(const Columns& columns, const Exprs& values) {
  const engine::Projection projection(values, layout_, run_.program.types(),
                                      run_.program.stored_types(columns));
  add([projection](const RowBatch& rows,
                   const Scope& scope) { return projection(scope.connection(), rows); },
      columns);
}

void PipelineBuilder::apply(const PlanPtr& node) {
  const Columns extended = concatenated(layout_, plan::own_columns(*node));
  if (const auto* filtered = node->as<plan::Filter>()) return filter(filtered->conditions);
  if (const auto* projected = node->as<plan::Project>()) {
    const Columns others = without(layout_, node->input()->columns);
    return project(concatenated(others, node->columns),
                   concatenated(plan::references(others), projected->values));
  }
  if (node->as<plan::Expand>()) return add(expand_step(run_, *node, layout_), extended);
  if (node->as<plan::Dependent>()) return add(dependent_step(run_, *node, layout_), extended);
  const auto* side = node->as<plan::SideJoin>();
  if (!side) throw needs_statements("one of its subqueries is recursive");
  if (side->kind == sql::JoinKind::Inner && side->pairing != plan::Pairing::AsOf)
    return join(node->inputs[1], side->conditions);
  add(side_join_step(run_, *node, layout_),
      concatenated(layout_, without(node->columns, node->input()->columns)));
}

Exprs PipelineBuilder::take_ready(Exprs& conditions, const Columns& more) const {
  const Columns known = concatenated(layout_, more);
  const auto is_ready = [&](const ExprPtr& condition) {
    return plan::reads_only(condition, known);
  };
  Exprs taken = filtered(conditions, is_ready);
  std::erase_if(conditions, is_ready);
  return taken;
}

void PipelineBuilder::join(const PlanPtr& node, Exprs conditions) {
  filter(take_ready(conditions));
  const Columns joined = concatenated(layout_, node->columns);
  if (plan::is_always_empty(*node))
    return add([](const RowBatch& /*rows*/, const Scope& /*scope*/) { return RowBatch(); }, joined);
  if (const auto* generate = node->as<plan::Generate>(); generate && !generate->source) return;
  if (is_input(*node)) {
    Step probe = probe_step(run_, node, layout_, conditions);
    add(std::move(probe), joined);
  } else if (node->as<plan::Generate>()) {
    add(generate_step(run_, node, layout_), joined);
  } else if (Subquery::needs_own_group(*node)) {
    add(join_step(Subquery(run_, layout_, node, {})), joined);
  } else if (const auto* filtered = node->as<plan::Filter>()) {
    return join(node->input(), concatenated(filtered->conditions, conditions));
  } else if (const auto* inner = node->as<plan::InnerJoin>()) {
    return join_all(mapped(node->inputs, [](const PlanPtr& input) { return JoinInput{input}; }),
                    concatenated(inner->conditions, conditions));
  } else if (node->as<plan::Project>() || node->as<plan::Union>()) {
    return join_hiding_names(node, conditions);
  } else {
    return join_by_first_input(node, conditions);
  }
  filter(conditions);
}

// Below a projection or a union, a plan that is used twice has the same column ids both times.
void PipelineBuilder::join_hiding_names(const PlanPtr& node, const Exprs& conditions) {
  const Columns names = layout_;
  for (ColumnId& column : layout_) {
    if (!node->outer.contains(column))
      column = run_.program.new_column(run_.program.types().at(column));
  }
  const Exprs renamed = all_in_terms_of(conditions, names, plan::references(layout_));
  node->as<plan::Union>() ? join_union(node, renamed) : join_project(node, renamed);
  std::ranges::copy(names, layout_.begin());
}

// The cast gives a constant the type that it has as a column, and so the same meaning.
void PipelineBuilder::join_project(const PlanPtr& node, const Exprs& conditions) {
  Exprs values = node->as<plan::Project>()->values;
  for (size_t i = 0; i < values.size(); ++i) {
    const Type& type = run_.program.types().at(node->columns[i]);
    if (!plan::is_column(values[i]) && !type.is_null()) values[i] = sql::cast(values[i], type);
  }
  join(node->input(), all_in_terms_of(conditions, node->columns, values));
  apply(node);
}

void PipelineBuilder::join_union(const PlanPtr& node, const Exprs& conditions) {
  const std::vector<Step> branches = mapped(node->inputs, [&](const PlanPtr& input) {
    PipelineBuilder branch(run_, layout_);
    branch.join(input,
                all_in_terms_of(conditions, node->columns, plan::references(input->columns)));
    return branch.finish(concatenated(layout_, input->columns));
  });
  const auto all_branches = [branches](const RowBatch& rows, const Scope& scope) {
    RowBatch all = RowBatch::concatenated(
        mapped(branches, [&](const Step& branch) { return branch(rows, scope); }));
    scope.run.require_room(all.rows(), all.width());
    return all;
  };
  add(all_branches, concatenated(layout_, node->columns));
}

void PipelineBuilder::join_by_first_input(const PlanPtr& node, Exprs conditions) {
  if (node->inputs.empty() || node->as<plan::Recursion>())
    throw needs_statements("one of its subqueries is recursive");
  if (is_inner_under(*node, conditions, layout_)) {
    return join_all({{node->inputs[0]}, {node->inputs[1]}},
                    concatenated(node->as<plan::SideJoin>()->conditions, conditions));
  }
  join(node->input(), take_ready(conditions, node->input()->columns));
  apply(node);
  filter(conditions);
}

size_t PipelineBuilder::cheapest(const std::vector<JoinInput>& inputs,
                                 const Exprs& conditions) const {
  if (inputs.size() == 1) return 0;
  const auto costs = mapped(inputs, [&](const JoinInput& input) {
    const delta::Matches matches = delta::equalities(conditions, input.rows->columns, layout_);
    const plan::ColumnSet keys =
        plan::columns_in(mapped(matches, std::mem_fn(&delta::Match::value)));
    return std::pair(keys.empty(), rows_per_key(run_, *input.rows, keys));
  });
  return std::ranges::min_element(costs) - costs.begin();
}

void PipelineBuilder::join_all(std::vector<JoinInput> inputs, Exprs conditions) {
  filter(take_ready(conditions));
  while (!inputs.empty()) {
    const auto next = inputs.begin() + static_cast<ptrdiff_t>(cheapest(inputs, conditions));
    const size_t first_step = steps_.size();
    join(next->rows, take_ready(conditions, next->rows->columns));
    for (size_t i = first_step; next->moment && i < steps_.size(); ++i) {
      steps_[i] = [step = std::move(steps_[i]), moment = *next->moment](const RowBatch& rows,
                                                                        const Scope& scope) {
        return step(rows, {scope.run, moment, scope.quota});
      };
    }
    inputs.erase(next);
  }
}

Step PipelineBuilder::finish(const Columns& columns) {
  keep(columns);
  return [steps = std::move(steps_)](RowBatch rows, const Scope& scope) {
    for (const Step& step : steps) {
      if (rows.rows() == 0) return RowBatch();
      scope.connection().activity().throw_if_cancelled();
      rows = step(rows, scope);
    }
    return rows;
  };
}

}  // namespace ingot::exec::native
