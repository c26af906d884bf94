#include "sql/types/interval_tags.h"

#include <algorithm>

#include "sql/build.h"
#include "sql/functions.h"
#include "sql/print.h"
#include "sql/rewrite.h"

namespace ingot::sql {
namespace {

bool varies(const ExprPtr& value) {
  return mentions(value, [](const Expr& node) {
    return node.kind == ExprKind::Name || node.kind == ExprKind::Column ||
           node.kind == ExprKind::Position || is_subquery(node) || is_aggregate(node) ||
           is_window(node);
  });
}

// Whether the node's result can differ for equal intervals. A comparison's cannot. The struct
// functions are left out because their arguments name the fields.
bool tells_equal_intervals_apart(const Expr& node) {
  if (node.kind == ExprKind::Infix) return is_one_of(node.text, "+ - *");
  return node.kind == ExprKind::Case ||
         (node.kind == ExprKind::Call && !is_call(node, "struct_pack struct_insert struct_update"));
}

// Wraps `value` in a struct with the tag, and extracts it again. DuckDB would optimize away a plain
// struct_pack.
ExprPtr tagged(const ExprPtr& value, const std::string& tag) {
  const ExprPtr packed = call("struct_insert", {call("struct_pack", {aliased(value, "value")}),
                                                aliased(string(tag), "tag")});
  return aliased(call("struct_extract", {packed, string("value")}), value->alias);
}

}  // namespace

bool makes_interval(const Expr& node) {
  if (node.kind == ExprKind::Cast || node.kind == ExprKind::TryCast) return node.text == "INTERVAL";
  return node.text.starts_with("to_") &&
         is_call(node,
                 "to_millennia to_centuries to_decades to_years to_quarters to_months to_weeks "
                 "to_days to_hours to_minutes to_seconds to_milliseconds to_microseconds");
}

ExprPtr with_interval_tag(const ExprPtr& node) {
  if (!tells_equal_intervals_apart(*node)) return node;
  std::string tag;
  for (const auto& arg : node->args) {
    if (!varies(arg) && mentions(arg, makes_interval)) tag += to_sql(arg);
  }
  if (tag.empty()) return node;
  Exprs args = node->args;
  const auto operand = std::ranges::find_if(
      args, [](const ExprPtr& arg) { return arg->kind != ExprKind::Lambda && varies(arg); });
  if (operand == args.end()) return node;
  *operand = tagged(*operand, stable_hash(tag));
  return with_args(node, std::move(args));
}

}  // namespace ingot::sql
