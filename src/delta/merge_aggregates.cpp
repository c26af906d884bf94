#include <algorithm>

#include "base/ranges.h"
#include "delta/rules.h"
#include "plan/build.h"
#include "plan/mergeable.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/types/typer.h"

namespace ingot::delta {
namespace {

using plan::Assignments;

bool is_extreme(const ExprPtr& call) { return plan::state_kind(*call) == plan::StateKind::Extreme; }

// Applies the call's FILTER and `conditions` with a CASE. For each aggregate that has a FILTER,
// DuckDB would copy the arguments of all the aggregates.
ExprPtr over_rows(const ExprPtr& call, const std::string& function, const ExprPtr& value,
                  Exprs conditions = {}) {
  if (call->filter) conditions.push_back(call->filter);
  return sql::call(
      function,
      {conditions.empty() ? value : sql::case_when({sql::all_of(conditions), value, sql::null()})});
}

/// The expressions that fold a change into an aggregate's state.
struct Folding {
  /// Aggregate calls over the weighted rows of the change.
  Assignments of_change;
  /// The new state, from a group's `of_change` values and its stored row, if it has one.
  Assignments results;
  /// Conditions under which a removed row may have had the MIN, the MAX or the key's exact value,
  /// so that the group must be recomputed.
  Exprs stale_if;

  ExprPtr over_change(const ExprPtr& call) {
    return sql::column(of_change.emplace_back(plan::new_column(), call).first);
  }

  void add_total(ColumnId column, const ExprPtr& old, const ExprPtr& call, const Type& type) {
    const ExprPtr weight = sql::column(kWeight);
    const ExprPtr total =
        call->text == "sum"
            ? over_rows(call, "sum", sql::infix(sql::cast(call->args[0], type), "*", weight))
            : over_rows(call, "sum", weight, mapped(call->args, sql::is_not_null));
    const auto or_zero = [&](const ExprPtr& value) {
      return sql::call("coalesce", {value, sql::cast(sql::integer(0), type)});
    };
    const ExprPtr added = or_zero(sql::cast(over_change(total), type));
    results.emplace_back(column, sql::cast(sql::infix(or_zero(old), "+", added), type));
  }

  void add_exact_sum(ColumnId column, const ExprPtr& old, const ExprPtr& call) {
    const ExprPtr value = over_rows(call, call->text, call->args[0])->args[0];
    results.emplace_back(
        column, plan::merged_exact_sum(
                    old, over_change(sql::call(call->text, {value, sql::column(kWeight)}))));
  }

  void add_extreme(ColumnId column, const ExprPtr& old, const ExprPtr& call, Signs signs) {
    const char* reaches = call->text == "min" ? "<=" : ">=";
    const ExprPtr added = over_change(over_rows(call, call->text, call->args[0], {weight_is(">")}));
    const ExprPtr extreme = sql::case_when(
        {sql::any_of({sql::is_null(old), sql::infix(added, reaches, old)}), added, old});
    results.emplace_back(column, extreme);
    if (signs == Signs::Mixed)
      stale_if.push_back(
          sql::infix(over_change(over_rows(call, call->text, call->args[0], {weight_is("<")})),
                     reaches, extreme));
  }
};

// Left-joins each group of `totals` with its stored row, whose columns get the ids `old`. May
// return null if there are no groups.
PlanPtr join_with_stored(Deriver& deriver, PlanPtr totals, PlanPtr stored, const Columns& keys,
                         const Columns& old) {
  if (!keys.empty() && !deriver.reducer.is_small(stored)) {
    totals = deriver.context.store(totals);
    if (!totals) return nullptr;
    stored = deriver.reducer.restricted(stored, totals, keys);
  }
  Exprs same_group;
  for (size_t i = 0; i < keys.size(); ++i)
    same_group.push_back(sql::same(sql::column(keys[i]), sql::column(old[i])));
  return plan::side_join(sql::JoinKind::Left, totals, plan::renamed(stored, old), same_group);
}

}  // namespace

// count(X + dX) = count(X) + count(dX), and likewise for sums.
// min(X + I - D) = min(min(X), min(I)) when min(D) is larger than that; otherwise the group is
// recomputed. Likewise for max.
StageUpdate merge_aggregates_rule(Deriver& deriver, const plan::Stage& stage,
                                  const PlanPtr& stored) {
  const Exprs& calls = stage.body->as<plan::Aggregate>()->calls;
  if (std::ranges::any_of(calls, plan::is_holistic))
    return recompute_keys_rule(deriver, stage, stored);
  const bool has_extremes = std::ranges::any_of(calls, is_extreme);
  const Change input =
      has_extremes ? deriver.consolidated(stage.input) : deriver.change(stage.input);
  if (!input) return {};

  const Columns state = plan::own_columns(*stage.body);
  const Columns old = plan::new_columns(stored->columns.size());
  Folding folding;
  for (size_t i = 0; i < calls.size(); ++i) {
    const ExprPtr before = sql::column(old[stage.keys.size() + i]);
    if (is_extreme(calls[i])) {
      folding.add_extreme(state[i], before, calls[i], input.signs);
    } else if (plan::state_kind(*calls[i]) == plan::StateKind::ExactSum) {
      folding.add_exact_sum(state[i], before, calls[i]);
    } else {
      folding.add_total(state[i], before, calls[i], deriver.types.at(state[i]));
    }
  }
  if (const Exprs tests = lookalike_tests(stage.keys, deriver.types);
      !tests.empty() && input.signs == Signs::Mixed) {
    const ExprPtr least = folding.over_change(sql::call("min", {sql::column(kWeight)}));
    folding.stale_if.push_back(
        sql::all_of({sql::infix(least, "<", sql::integer(0)), sql::any_of(tests)}));
  }
  ExprPtr& count = folding.results[0].second;
  count =
      sql::case_when({sql::infix(count, "<", sql::integer(0)),
                      sql::failure(sql::string("a group has lost more rows than it had")), count});
  const ColumnId stale_mark = plan::new_column();
  const ExprPtr is_stale =
      sql::case_when({sql::any_of(folding.stale_if), sql::boolean(true), sql::null()});
  if (!folding.stale_if.empty()) folding.results.emplace_back(stale_mark, is_stale);

  PlanPtr both = join_with_stored(
      deriver, plan::aggregate(input.rows, stage.keys, folding.of_change), stored, stage.keys, old);
  const Assignments kept = plan::unchanged(concatenated(stage.keys, old));
  if (both) both = deriver.context.store(plan::project(both, concatenated(kept, folding.results)));
  if (!both) return {};

  const PlanPtr known = plan::filter(both, {sql::is_not_null(sql::column(old.back()))});
  const PlanPtr leaving = plan::renamed(plan::keep(known, old), stored->columns);
  // Empty groups are dropped, but an aggregate without keys has one row even for no input.
  const PlanPtr groups =
      stage.keys.empty()
          ? both
          : plan::filter(both, {sql::infix(sql::column(state[0]), "<>", sql::integer(0))});
  if (folding.stale_if.empty()) return {leaving, plan::keep(groups, stage.body->columns)};

  const PlanPtr stale = deriver.context.store(
      plan::keep(plan::filter(groups, {sql::is_not_null(sql::column(stale_mark))}), stage.keys));
  const PlanPtr merged = plan::filter(groups, {sql::is_null(sql::column(stale_mark))});
  return {leaving, plan::combine({merged, stale ? recomputed(deriver, stage, stale) : nullptr},
                                 stage.body->columns)};
}

}  // namespace ingot::delta
