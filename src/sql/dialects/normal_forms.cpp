#include "sql/dialects/normal_forms.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/dialects/date_parts.h"
#include "sql/token_pass.h"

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

// Expands =, <> and IN on rows by member. DuckDB compares rows as structs, in which NULL equals
// NULL.
ExprPtr by_members(const ExprPtr& node) {
  const bool is_equality = node->kind == ExprKind::Infix && is_one_of(node->text, "= <> !=");
  if ((!is_equality && node->kind != ExprKind::In) || !are_like_rows(node->args)) return node;
  const ExprPtr matches =
      any_of(mapped(Exprs(node->args.begin() + 1, node->args.end()),
                    [&](const ExprPtr& other) { return equal_members(*node->args[0], *other); }));
  return is_equality && node->text != "=" ? negation(matches) : matches;
}

// Expands < and its like on rows by member, where DuckDB would sort NULL last.
ExprPtr rows_in_order(const ExprPtr& node) {
  if (node->kind != ExprKind::Infix || !is_one_of(node->text, "< <= > >=")) return node;
  const Exprs& left = node->args[0]->args;
  const Exprs& right = node->args[1]->args;
  if (!is_call(*node->args[0], "row") || !is_call(*node->args[1], "row") || left.empty() ||
      left.size() != right.size())
    return node;
  ExprPtr result = infix(left.back(), node->text, right.back());
  for (size_t i = left.size() - 1; i-- > 0;)
    result = case_when({equal(left[i], right[i]), result, infix(left[i], node->text, right[i])});
  return result;
}

// With OVER, DuckDB's parser leaves the standard's name and order of arguments.
ExprPtr as_windowed_quantile(const ExprPtr& node) {
  if (!is_call(*node, "percentile_cont percentile_disc") || node->args.size() != 1 ||
      node->order.size() != 1)
    return node;
  Expr copy = *node;
  copy.text = is_call(*node, "percentile_cont") ? "quantile_cont" : "quantile_disc";
  // A negative fraction counts from the greatest value.
  const bool is_descending = node->order[0].direction == Direction::Descending;
  if (copy.text == "quantile_cont") return share(std::move(copy));
  copy.args = {node->order[0].expr,
               is_descending ? infix(integer(-1), "*", node->args[0]) : node->args[0]};
  copy.order.clear();
  return share(std::move(copy));
}

// NTH_VALUE ... FROM LAST counts in the opposite order.
ExprPtr counted_from_first(const ExprPtr& node) {
  if (!is_call(*node, "nth_value") || node->args.size() != 3 || !node->window ||
      node->args[2]->text != marker::kFromLast)
    return node;
  WindowSpec window = *node->window;
  if (!window.has_default_frame())
    throw unsupported("FROM LAST takes no window frame", "Reverse the ORDER BY.", node->offset);
  for (auto& term : window.order) {
    term.direction =
        term.direction == Direction::Ascending ? Direction::Descending : Direction::Ascending;
    if (term.nulls != Nulls::Default)
      term.nulls = term.nulls == Nulls::First ? Nulls::Last : Nulls::First;
  }
  return over(with_args(node, {node->args[0], node->args[1]}), window);
}

// LIKE(text, pattern) is the operator.
ExprPtr like_as_operator(const ExprPtr& node) {
  if (!is_call(*node, "like ilike") || node->args.size() < 2 || node->args.size() > 3) return node;
  if (node->args.size() == 3) return call(lower(node->text) + "_escape", node->args);
  return infix(node->args[0], is_call(*node, "like") ? "~~" : "~~*", node->args[1]);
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

bool is_cast_of_constant(const Expr& node) {
  return (node.kind == ExprKind::Cast || node.kind == ExprKind::TryCast) &&
         node.args[0]->kind == ExprKind::String;
}

/// The increments of INTERVAL '1 d, 2 hours', as DuckDB spells each; none for any other value.
Strings increments_of(const Expr& value) {
  if (!is_cast_of_constant(value) || value.text != "INTERVAL") return {};
  Strings increments;
  for (const auto& written : split(value.args[0]->text, ',')) {
    const std::string_view text = trim(written);
    const size_t size = std::min(text.find_first_not_of("+-0123456789"), text.size());
    const auto count =
        parse_integer(text.substr(text.starts_with('+'), size - text.starts_with('+')));
    const DatePart* part = find_date_part(
        *string(size == text.size() ? "second" : std::string(trim(text.substr(size)))));
    if (!count || !part || part->interval.empty()) {
      increments.emplace_back(text);
    } else if (part->name == "nanosecond") {
      increments.push_back(
          std::to_string(*count / 1000 != 0 ? *count / 1000 : std::clamp<int64_t>(*count, -1, 1)) +
          " microsecond");
    } else {
      increments.push_back(std::to_string(*count) + " " + std::string(part->name));
    }
  }
  return increments;
}

// Snowflake adds an interval's increments in the written order; DuckDB adds months before days.
ExprPtr with_increments_in_order(const ExprPtr& node) {
  if (const Strings own = increments_of(*node); !own.empty())
    return with_args(node, {string(join(own, " "))});
  if ((!is_infix(*node, "+") && !is_infix(*node, "-")) || node->args.size() != 2) return node;
  const size_t side = node->text == "+" && increments_of(*node->args[0]).size() > 1 ? 0 : 1;
  const Strings increments = increments_of(*node->args[side]);
  ExprPtr result = increments.empty() ? node : node->args[1 - side];
  for (const auto& increment : increments)
    result = aliased(with_args(node, {result, cast(string(increment), Type("INTERVAL"))}), "");
  return result;
}

// A TIMESTAMP_TZ keeps its offset, so its date and time are those that were written.
ExprPtr with_written_offset(const ExprPtr& node) {
  if (node->kind != ExprKind::Cast || !is_one_of(node->text, "DATE TIME TIMESTAMP")) return node;
  const ExprPtr& zoned = node->args[0];
  if (!is_cast_of_constant(*zoned) || zoned->text != marker::kTimestampTz) return node;
  return with_args(node, {share(Expr{zoned->kind, "TIMESTAMP", zoned->args})});
}

ExprPtr with_type_before_conversion(const ExprPtr& node) {
  if (!is_call(*node, "typeof") || node->args.size() != 1) return node;
  const Expr& variant = *node->args[0];
  const bool converts = (variant.kind == ExprKind::Cast && variant.text == marker::kVariant) ||
                        is_call(variant, "to_variant");
  return converts && variant.args.size() == 1 ? call("_typeof_in_variant", variant.args) : node;
}

ExprPtr with_rounding_by_position(const ExprPtr& node) {
  if (!is_call(*node, "round") || node->args.empty() || node->args[0]->alias.empty()) return node;
  Exprs args;
  for (const char* parameter : {"expr", "scale", "rounding_mode"}) {
    const auto given = std::ranges::find_if(
        node->args, [&](const ExprPtr& arg) { return same_name(arg->alias, parameter); });
    if (given == node->args.end()) break;
    args.push_back(aliased(*given, ""));
  }
  return args.size() == node->args.size() ? with_args(node, args) : node;
}

}  // namespace

ExprPtr in_normal_form(const ExprPtr& node, Dialect dialect) {
  ExprPtr result = without_within_group(as_windowed_quantile(node));
  if (dialect == Dialect::Postgres) return rows_in_order(by_members(result));
  if (dialect != Dialect::Snowflake) return result;
  for (const auto step : {by_members, rows_in_order, with_increments_in_order, with_written_offset,
                          with_type_before_conversion, with_rounding_by_position,
                          counted_from_first, like_as_operator})
    result = step(result);
  return result;
}

}  // namespace ingot::sql::dialects
