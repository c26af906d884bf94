#include "plan/lookalikes.h"

#include "base/ranges.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::plan {
namespace {

bool has_lookalikes(ColumnId column, const ColumnTypes& types) {
  return types.contains(column) && types.at(column).has_lookalikes();
}

ExprPtr discriminator(const ExprPtr& value, const Type& type) {
  if (type.is_float())
    return sql::all_of({sql::equal(value, sql::integer(0)), sql::call("signbit", {value})});
  const ExprPtr text = sql::cast(value, Type("VARCHAR"));
  // A stored NaN has no sign.
  return type.is_nested() ? sql::call("replace", {text, sql::string("-nan"), sql::string("nan")})
                          : text;
}

ExprPtr extreme_as_any_value(const ExprPtr& call) {
  if (!sql::is_call(*call, "min max") || call->args.size() != 1) return call;
  sql::Expr first = *call;
  first.text = "any_value";
  first.distinct = false;
  first.order = {{call->args[0], sql::is_call(*call, "max") ? sql::Direction::Descending
                                                            : sql::Direction::Ascending}};
  return sql::share(std::move(first));
}

PlanPtr with_chosen_lookalikes(const PlanPtr& node, ColumnTypes& types) {
  Aggregate op = *node->as<Aggregate>();
  Columns own = own_columns(*node);
  for (size_t i = 0; i < own.size(); ++i) {
    if (has_lookalikes(own[i], types)) op.calls[i] = extreme_as_any_value(op.calls[i]);
  }
  Assignments results = unchanged(node->columns);
  for (auto& [column, value] : results) {
    if (!contains(op.keys, column) || !has_lookalikes(column, types)) continue;
    op.calls.push_back(sql::call("any_value", {value}));
    types[own.emplace_back(new_column())] = types.at(column);
    value = sql::column(own.back());
  }
  const PlanPtr rows = make(op, node->inputs, own);
  return rows->columns == node->columns ? rows : project(rows, results);
}

bool chooses_freely(const sql::Expr& call) {
  return sql::is_call(call,
                      "mode histogram histogram_exact median quantile quantile_cont quantile_disc "
                      "approx_top_k") ||
         ((call.window || call.args.size() > 1) && sql::is_call(call, "min max")) ||
         (call.distinct && !sql::is_call(call, "count"));
}

bool chooses_freely(const Plan& node, const ColumnTypes& types) {
  const auto is_ambiguous = [&](ColumnId column) { return has_lookalikes(column, types); };
  if (node.as<Recursion>()) return std::ranges::any_of(node.columns, is_ambiguous);
  if (!node.as<Aggregate>() && !node.as<Window>()) return false;
  const Exprs& calls = node.as<Window>() ? node.as<Window>()->calls : node.as<Aggregate>()->calls;
  const Columns own = own_columns(node);
  for (size_t i = 0; i < own.size(); ++i) {
    if (chooses_freely(*calls[i]) &&
        (is_ambiguous(own[i]) || std::ranges::any_of(columns_in(calls[i]->args), is_ambiguous)))
      return true;
  }
  return false;
}

}  // namespace

Exprs discriminators(const Columns& columns, const ColumnTypes& types) {
  return mapped(
      filtered(columns, [&](ColumnId column) { return has_lookalikes(column, types); }),
      [&](ColumnId column) { return discriminator(sql::column(column), types.at(column)); });
}

PlanPtr lookalikes_as_any_value(const PlanPtr& root, ColumnTypes& types) {
  return transform(root, [&](const PlanPtr& node) {
    return node->as<Aggregate>() && node->is_correlated() ? with_chosen_lookalikes(node, types)
                                                          : node;
  });
}

bool chooses_lookalikes_freely(const PlanPtr& root, const ColumnTypes& types) {
  return any_node(
      root, [&](const Plan& node) { return node.is_correlated() && chooses_freely(node, types); });
}

}  // namespace ingot::plan
