#include "sql/dialects/normal_forms.h"

#include "base/ranges.h"
#include "sql/build.h"

namespace ingot::sql::dialects {
namespace {

bool are_like_rows(const Exprs& values) {
  return std::ranges::all_of(values, [&](const ExprPtr& value) {
    return is_call(*value, "row") && !value->args.empty() &&
           value->args.size() == values[0]->args.size();
  });
}

ExprPtr equal_members(const Expr& left, const Expr& right) {
  Exprs equalities;
  for (const auto& member : left.args)
    equalities.push_back(equal(member, right.args[equalities.size()]));
  return all_of(equalities);
}

// DuckDB compares rows as structs, in which NULL equals NULL.
ExprPtr by_members(const ExprPtr& node) {
  const bool is_equality = node->kind == ExprKind::Infix && is_one_of(node->text, "= <> !=");
  if ((!is_equality && node->kind != ExprKind::In) || !are_like_rows(node->args)) return node;
  const ExprPtr matches =
      any_of(mapped(Exprs(node->args.begin() + 1, node->args.end()),
                    [&](const ExprPtr& other) { return equal_members(*node->args[0], *other); }));
  return is_equality && node->text != "=" ? negation(matches) : matches;
}

ExprPtr without_within_group(const ExprPtr& node) {
  if (!is_call(*node, "quantile_cont") || node->args.size() != 1 || node->order.size() != 1)
    return node;
  Expr copy = *node;
  const bool is_descending = node->order[0].direction == Direction::Descending;
  copy.args = {node->order[0].expr,
               is_descending ? infix(integer(1), "-", node->args[0]) : node->args[0]};
  copy.order.clear();
  return share(std::move(copy));
}

}  // namespace

ExprPtr in_normal_form(const ExprPtr& node, Dialect dialect) {
  return without_within_group(dialect == Dialect::Snowflake ? by_members(node) : node);
}

}  // namespace ingot::sql::dialects
