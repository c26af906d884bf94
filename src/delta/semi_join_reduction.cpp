#include "delta/semi_join_reduction.h"

#include "base/ranges.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::delta {
namespace {

using plan::Plan;

int64_t rows_read(const PlanPtr& plan) {
  int64_t rows = 0;
  for (const auto& node : plan::in_order(plan)) {
    if (const auto* relation = node->as<plan::Relation>()) rows += relation->rows;
  }
  return rows;
}

bool has_joins(const PlanPtr& plan) {
  return plan::any_node(plan, [](const Plan& node) {
    return node.as<plan::InnerJoin>() || node.as<plan::SideJoin>() || node.as<plan::Dependent>() ||
           node.as<plan::Expand>();
  });
}

bool is_scratch(const PlanPtr& plan) {
  if (plan->as<plan::Project>() || plan->as<plan::Union>())
    return std::ranges::all_of(plan->inputs, is_scratch);
  return plan->as<plan::Relation>() && plan->as<plan::Relation>()->name[0] == "temp";
}

PlanPtr no_rows_of(const PlanPtr& plan) {
  return plan::make(plan::Limit{.count = sql::integer(0)}, {plan});
}

}  // namespace

Matches equalities(const Exprs& conditions, const Columns& value_columns,
                   const Columns& key_columns) {
  const auto is_from = [](const ExprPtr& side, const Columns& columns) {
    return !plan::is_constant(side) && plan::reads_only(side, columns);
  };
  Matches matches;
  for (const auto& condition : conditions) {
    const bool null_matches_null = sql::is_infix(*condition, "IS NOT DISTINCT FROM");
    if (!null_matches_null && !sql::is_infix(*condition, "=")) continue;
    for (size_t side = 0; side < 2; ++side) {
      const Match match{condition->args[side], condition->args[1 - side], null_matches_null};
      if (is_from(match.value, value_columns) && is_from(match.key, key_columns))
        matches.push_back(match);
    }
  }
  return matches;
}

SemiJoinReducer::Keys SemiJoinReducer::Keys::within(const Columns& columns) const {
  return {rows, filtered(matches, [&](const Match& match) {
            return !plan::is_constant(match.value) && plan::reads_only(match.value, columns);
          })};
}

// The keys get new column ids, because they often come from the plan that they reduce.
SemiJoinReducer::Keys SemiJoinReducer::keys_of(const PlanPtr& rows, Matches matches) {
  plan::Assignments columns;
  for (auto& match : matches)
    match.key = sql::column(columns.emplace_back(plan::new_column(), match.key).first);
  return {plan::project(rows, columns), std::move(matches)};
}

PlanPtr SemiJoinReducer::semi_join(const PlanPtr& plan, const Keys& keys) {
  const ExprPtr runtime_filter = is_large(plan) && !has_joins(plan) && !keys.matches.empty()
                                     ? context_.runtime_filter(keys.rows, keys.matches)
                                     : nullptr;
  return plan::side_join(sql::JoinKind::Semi,
                         runtime_filter ? plan::filter(plan, {runtime_filter}) : plan, keys.rows,
                         mapped(keys.matches, std::mem_fn(&Match::condition)));
}

bool SemiJoinReducer::is_large(const PlanPtr& plan) const {
  return rows_read(plan) >= context_.large_row_count();
}

PlanPtr SemiJoinReducer::stored(const PlanPtr& plan) {
  if (is_scratch(plan) || plan::is_always_empty(*plan)) return plan;
  const PlanPtr rows = context_.store(plan);
  return rows ? rows : no_rows_of(plan);
}

bool SemiJoinReducer::is_small(const PlanPtr& plan) const {
  constexpr int64_t kShareOfLarge = 40;
  return rows_read(plan) < context_.large_row_count() / kShareOfLarge;
}

PlanPtr SemiJoinReducer::for_reading_twice(const PlanPtr& plan) {
  return is_small(plan) ? plan : stored(plan);
}

PlanPtr SemiJoinReducer::reduced(const PlanPtr& plan, const PlanPtr& keys, const Matches& matches) {
  return reduce(plan, keys_of(keys, matches));
}

PlanPtr SemiJoinReducer::restricted(const PlanPtr& plan, const PlanPtr& keys,
                                    const Columns& columns) {
  if (columns.empty()) return plan;
  // DuckDB skips row groups for = but not for IS NOT DISTINCT FROM, so look for NULL keys when that
  // pays off.
  const bool asks = is_large(plan);
  const plan::ColumnSet nullable =
      asks ? context_.columns_with_nulls(keys, columns) : plan::ColumnSet();
  const Keys wanted = keys_of(keys, mapped(columns, [&](ColumnId column) {
                                return Match{sql::column(column), sql::column(column),
                                             !asks || nullable.contains(column)};
                              }));
  return matching(plan, wanted);
}

PlanPtr SemiJoinReducer::matching(const PlanPtr& plan, const Keys& keys) {
  const PlanPtr candidates = has_joins(plan) ? reduce(plan, keys) : plan;
  return plan::is_always_empty(*candidates) ? candidates : semi_join(candidates, keys);
}

PlanPtr SemiJoinReducer::reduce(const PlanPtr& plan, const Keys& keys) {
  if (keys.matches.empty() || !is_large(plan) || plan::is_always_empty(*plan)) return plan;
  // In a plan without joins, DuckDB pushes the keys of a semi join down to the scans by itself.
  if (!has_joins(plan)) return semi_join(plan, keys);
  const auto translated = [&](const PlanPtr& input, const Exprs& values) {
    Keys below = keys;
    for (auto& match : below.matches)
      match.value = plan::in_terms_of(match.value, plan->columns, values);
    return reduce(input, below.within(input->columns));
  };
  if (const auto* project = plan->as<plan::Project>())
    return plan::with_inputs(plan, {translated(plan->input(), project->values)});
  if (plan->as<plan::Union>()) {
    return plan::with_inputs(plan, mapped(plan->inputs, [&](const PlanPtr& input) {
                               return translated(input, plan::references(input->columns));
                             }));
  }
  if (plan->as<plan::InnerJoin>()) return reduce_inner_join(plan, keys);
  // Under these operators, a row's result depends on rows with other keys.
  if (plan->as<plan::Limit>() || plan->as<plan::Recursion>()) return plan;
  const auto* window = plan->as<plan::Window>();
  const Keys first = keys.within(window ? window->partition : plan->input()->columns);
  if (first.matches.empty()) return reduce_by_right_side(plan, keys);
  Plans inputs = plan->inputs;
  inputs[0] = inputs.size() == 1 ? reduce(inputs[0], first) : matching(inputs[0], first);
  return reduce_by_first_input(plan::with_inputs(plan, inputs));
}

PlanPtr SemiJoinReducer::reduce_inner_join(const PlanPtr& plan, const Keys& keys) {
  std::optional<size_t> driver;
  for (size_t i = 0; i < plan->inputs.size(); ++i) {
    if (keys.within(plan->inputs[i]->columns).matches.empty()) continue;
    if (!driver || rows_read(plan->inputs[i]) > rows_read(plan->inputs[*driver])) driver = i;
  }
  if (!driver) return plan;
  Plans inputs = plan->inputs;
  inputs[*driver] = matching(inputs[*driver], keys.within(inputs[*driver]->columns));
  const PlanPtr joined = join_outward(inputs, *driver, plan->as<plan::InnerJoin>()->conditions);
  return joined ? joined : no_rows_of(plan);
}

// Reduces a left join by keys on its right side. An unmatched row has NULL there, so only rows of
// the inner join can match a key that is not NULL.
PlanPtr SemiJoinReducer::reduce_by_right_side(const PlanPtr& plan, const Keys& keys) {
  const auto* join = plan->as<plan::SideJoin>();
  if (!join || join->pairing != plan::Pairing::Plain || join->kind != sql::JoinKind::Left)
    return plan;
  Keys right = keys.within(plan->inputs[1]->columns);
  std::erase_if(right.matches, [](const Match& match) {
    return match.null_matches_null || !plan::is_column(match.value);
  });
  return right.matches.empty()
             ? plan
             : reduce_inner_join(plan::inner_join(plan->inputs, join->conditions), right);
}

PlanPtr SemiJoinReducer::join_outward(Plans inputs, size_t driver, const Exprs& conditions) {
  // Breadth-first from the driver, each input is reduced by a neighbour that is already reduced.
  // DuckDB then chooses the join order itself.
  std::vector<size_t> reached{driver};
  const auto large_remain = [&] {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!contains(reached, i) && is_large(inputs[i])) return true;
    }
    return false;
  };
  for (size_t next = 0; next < reached.size(); ++next) {
    const size_t source = reached[next];
    for (size_t i = 0; i < inputs.size() && large_remain(); ++i) {
      const Matches matches = equalities(conditions, inputs[i]->columns, inputs[source]->columns);
      if (contains(reached, i) || matches.empty()) continue;
      inputs[source] = stored(inputs[source]);
      if (plan::is_always_empty(*inputs[source])) return nullptr;
      inputs[i] = matching(inputs[i], keys_of(inputs[source], matches));
      reached.push_back(i);
    }
  }
  return plan::inner_join(inputs, conditions);
}

PlanPtr SemiJoinReducer::reduce_by_first_input(const PlanPtr& plan) {
  Plans inputs = plan->inputs;
  const auto* join = plan->as<plan::SideJoin>();
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (!is_large(inputs[i])) continue;
    inputs[0] = stored(inputs[0]);
    if (plan::is_always_empty(*inputs[0])) return no_rows_of(plan::with_inputs(plan, inputs));
    inputs[i] = join && !inputs[i]->is_correlated()
                    ? reduced(inputs[i], inputs[0],
                              equalities(join->conditions, inputs[i]->columns, inputs[0]->columns))
                    : reduce_correlated(inputs[i], inputs[0]);
  }
  return plan::with_inputs(plan, inputs);
}

PlanPtr SemiJoinReducer::reduce_correlated(const PlanPtr& plan, const PlanPtr& outer) {
  if (!plan->is_correlated()) return plan;
  if (const auto* filter = plan->as<plan::Filter>(); filter && !plan->input()->is_correlated()) {
    const Matches matches = equalities(filter->conditions, plan->columns, outer->columns);
    return plan::with_inputs(plan, {reduced(plan->input(), outer, matches)});
  }
  return plan::with_inputs(plan, mapped(plan->inputs, [&](const PlanPtr& input) {
                             return reduce_correlated(input, outer);
                           }));
}

}  // namespace ingot::delta
