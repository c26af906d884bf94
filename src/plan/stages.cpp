#include "plan/stages.h"

#include "base/ranges.h"
#include "plan/lookalikes.h"
#include "plan/mergeable.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::plan {
namespace {

// The highest rank that `condition` lets through.
std::optional<int64_t> highest_rank(const sql::Expr& condition, ColumnId rank) {
  const auto is_rank = [&](size_t i) {
    return is_column(condition.args[i]) && condition.args[i]->id == rank;
  };
  const auto bound = [&](size_t i) { return sql::integer_value(*condition.args[i]); };
  if (condition.kind == sql::ExprKind::Between && is_rank(0)) return bound(2);
  if (condition.kind != sql::ExprKind::Infix) return std::nullopt;
  if (is_rank(0) && is_one_of(condition.text, "= <= <")) return bound(1);
  if (is_rank(1) && is_one_of(condition.text, "= >= >")) return bound(0);
  return std::nullopt;
}

// If `filter` keeps only the top rows of each of `window`'s partitions, returns the implied
// condition `rank <= n`; otherwise null.
ExprPtr winners_condition(const Filter& filter, const Plan& window) {
  const Exprs& calls = window.as<Window>()->calls;
  const auto ranks = [](const ExprPtr& call) {
    return sql::is_call(*call, "row_number rank dense_rank rank_dense") && call->order.empty();
  };
  if (!std::ranges::all_of(calls, ranks)) return nullptr;
  for (const ColumnId rank : own_columns(window)) {
    for (const auto& condition : filter.conditions) {
      if (const auto highest = highest_rank(*condition, rank))
        return sql::infix(sql::column(rank), "<=", sql::integer(*highest));
    }
  }
  return nullptr;
}

bool is_running_average(const sql::Expr& call) {
  return sql::is_call(call, "avg mean") && is_column(call.args.at(0)) &&
         call.window->start.kind == sql::BoundKind::UnboundedPreceding &&
         call.window->end.kind != sql::BoundKind::UnboundedFollowing;
}

/// Replaces each stateful operator with a StageScan, and collects the stages.
class Cutter {
 public:
  Cutter(ColumnTypes types, FloatSums float_sums) : float_sums_(float_sums) {
    staged_.types = std::move(types);
  }

  StagedPlan finish(const PlanPtr& root, const Plans& side_results) {
    staged_.result = cut(root);
    for (const PlanPtr& side : side_results) staged_.side_results.push_back(cut(side));
    return std::move(staged_);
  }

 private:
  PlanPtr cut(const PlanPtr& plan) {
    if (!done_.contains(plan)) done_[plan] = cut_once(plan);
    return done_.at(plan);
  }

  PlanPtr over_cut_inputs(const PlanPtr& plan) {
    return with_inputs(plan,
                       mapped(plan->inputs, [&](const PlanPtr& input) { return cut(input); }));
  }

  PlanPtr cut_once(const PlanPtr& plan) {
    if (is_always_empty(*plan)) return plan;
    if (plan->is_correlated()) return over_cut_inputs(plan);
    if (plan->as<Aggregate>()) return cut_aggregate(over_cut_inputs(plan));
    if (plan->as<Window>()) return cut_window(over_cut_inputs(plan));
    if (plan->as<Limit>()) return cut_limit(over_cut_inputs(plan));
    if (plan->as<Recursion>())
      return add({Strategy::RecomputeAll, "recursion", over_cut_inputs(plan)});
    if (const auto* filtered = plan->as<Filter>(); filtered && plan->input()->as<Window>()) {
      if (const ExprPtr condition = winners_condition(*filtered, *plan->input())) {
        const PlanPtr window = over_cut_inputs(plan->input());
        return with_inputs(plan,
                           {add({Strategy::KeepWinners, "ranking", filter(window, {condition}),
                                 window->input(), window->as<Window>()->partition})});
      }
    }
    return cut_subqueries(over_cut_inputs(plan));
  }

  // Old rows that might come out otherwise when they are recomputed must be stored.
  PlanPtr cut_subqueries(const PlanPtr& plan) {
    const auto is_unrepeatable = [&](const PlanPtr& input) {
      return input->is_correlated() && chooses_lookalikes_freely(input, staged_.types);
    };
    return std::ranges::any_of(plan->inputs, is_unrepeatable)
               ? add({Strategy::RecomputeAll, "subquery", plan})
               : plan;
  }

  PlanPtr cut_aggregate(const PlanPtr& plan) {
    const Columns& keys = plan->as<Aggregate>()->keys;
    const auto mergeable = as_mergeable(*plan, staged_.types, float_sums_);
    if (!mergeable) return add({Strategy::RecomputeKeys, "aggregate", plan, plan->input(), keys});
    const PlanPtr state =
        add({Strategy::MergeAggregates, mergeable->results.empty() ? "distinct" : "aggregate",
             mergeable->state, plan->input(), keys});
    return project(state, concatenated(unchanged(keys), mergeable->results));
  }

  // A running average is stored as its sum and count, from which it can be continued.
  PlanPtr cut_window(const PlanPtr& plan) {
    const Window& window = *plan->as<Window>();
    const Columns own = own_columns(*plan);
    Window stored{window.partition};
    Columns columns;
    Assignments results = unchanged(plan->input()->columns);
    for (size_t i = 0; i < own.size(); ++i) {
      const ExprPtr& call = window.calls[i];
      const auto store_as = [&](const char* function, const Type& type) {
        sql::Expr part = *call;
        part.text = function;
        stored.calls.push_back(sql::share(std::move(part)));
        staged_.types[columns.emplace_back(new_column())] = type;
        return sql::column(columns.back());
      };
      const ExprPtr average = is_running_average(*call) ? average_of(*call, store_as) : nullptr;
      results.emplace_back(own[i], average ? average : sql::column(own[i]));
      if (average) continue;
      stored.calls.push_back(call);
      columns.push_back(own[i]);
    }
    const PlanPtr rows =
        add({Strategy::RecomputeKeys, "window", make(stored, plan->inputs, columns), plan->input(),
             window.partition});
    return columns == own ? rows : project(rows, results);
  }

  template <typename StoreAs>
  ExprPtr average_of(const sql::Expr& call, const StoreAs& store_as) {
    const Type argument = staged_.types.at(call.args[0]->id);
    const auto sum_as = [&](const Type& type) { return store_as("sum", type); };
    const auto count = [&] { return store_as("count", Type("BIGINT")); };
    // The sum of a very wide decimal could overflow as it is scaled.
    if (const auto digits = argument.digits();
        argument.is_decimal() && digits && digits->precision + digits->scale > 28)
      return nullptr;
    if (!argument.is_float()) return exact_average(argument, sum_as, count);
    const ExprPtr total = sum_as(Type("DOUBLE"));
    return sql::infix(total, "/", count());
  }

  // With an OFFSET, one stage keeps the top LIMIT + OFFSET rows, and a second skips the offset.
  PlanPtr cut_limit(const PlanPtr& plan) {
    const Limit& limit = *plan->as<Limit>();
    if (!limit.count || limit.is_percent)
      return add({Strategy::RecomputeKeys, "limit", plan, plan->input()});
    if (!limit.skip) return add({Strategy::KeepWinners, "limit", plan, plan->input()});
    const ExprPtr through =
        sql::infix(limit.count, "+", sql::call("coalesce", {limit.skip, sql::integer(0)}));
    const PlanPtr first = cut_limit(make(Limit{limit.order, through}, plan->inputs));
    return add({Strategy::RecomputeKeys, "offset", with_inputs(plan, {first}), first});
  }

  PlanPtr add(Stage stage) {
    const PlanPtr scan = make(StageScan{staged_.stages.size()}, {}, stage.body->columns);
    staged_.stages.push_back(std::move(stage));
    return with_bare_nulls(scan, staged_.types);
  }

  FloatSums float_sums_;
  StagedPlan staged_;
  std::map<PlanPtr, PlanPtr> done_;
};

}  // namespace

PlanPtr Stage::over(const PlanPtr& rows) const {
  if (body == input) return keep(rows, input->columns);
  return with_inputs(body, {Stage{.body = body->input(), .input = input}.over(rows)});
}

PlanPtr StagedPlan::inlined() const {
  Plans bodies;
  const auto with_bodies = [&](const PlanPtr& root) {
    return transform(root, [&](const PlanPtr& node) {
      const auto* scan = node->as<StageScan>();
      return scan ? bodies.at(scan->stage) : node;
    });
  };
  for (const Stage& stage : stages) bodies.push_back(with_bodies(stage.body));
  return with_bodies(result);
}

Plans StagedPlan::nodes() const {
  Plans all;
  for (const Stage& stage : stages) append(all, in_order(stage.body));
  for (const PlanPtr& root : concatenated({result}, side_results)) append(all, in_order(root));
  return all;
}

StagedPlan StagedPlan::reading(const std::map<int64_t, int64_t>& tables) const {
  std::map<PlanPtr, PlanPtr> done{{nullptr, nullptr}};
  for (const PlanPtr& node : nodes()) {
    const auto* scan = node->as<Scan>();
    if (done.contains(node)) continue;
    done[node] =
        scan && tables.contains(scan->table)
            ? make(Scan{tables.at(scan->table), scan->stored_columns}, {}, node->columns)
            : with_inputs(
                  node, mapped(node->inputs, [&](const PlanPtr& input) { return done.at(input); }));
  }
  StagedPlan other = *this;
  for (Stage& stage : other.stages)
    std::tie(stage.body, stage.input) = std::pair(done.at(stage.body), done.at(stage.input));
  other.result = done.at(result);
  for (PlanPtr& side : other.side_results) side = done.at(side);
  return other;
}

Plans StagedPlan::scans() const {
  return filtered(nodes(), [](const PlanPtr& node) { return node->as<Scan>() != nullptr; });
}

bool StagedPlan::has_exact_sums() const {
  return std::ranges::any_of(stages, [](const Stage& stage) {
    return stage.strategy == Strategy::MergeAggregates &&
           std::ranges::any_of(stage.body->as<Aggregate>()->calls, [](const ExprPtr& call) {
             return state_kind(*call) == StateKind::ExactSum;
           });
  });
}

StagedPlan cut_into_stages(const PlanPtr& root, ColumnTypes types, FloatSums float_sums,
                           const Plans& side_results) {
  return Cutter(std::move(types), float_sums).finish(root, side_results);
}

}  // namespace ingot::plan
