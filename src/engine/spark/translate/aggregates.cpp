#include "base/ranges.h"
#include "engine/spark/translate/expressions.h"
#include "engine/spark/types.h"
#include "sql/build.h"
#include "sql/functions.h"

namespace ingot::engine::spark {
namespace {

// The value that an aggregate reads. These aggregates all skip NULLs, so a FILTER becomes a CASE
// that makes the argument NULL, which also works in a window.
ExprPtr counted_value(const sql::Expr& call) {
  const ExprPtr value = call.args.empty() ? sql::boolean(true) : call.args[0];
  return call.filter ? sql::case_when({call.filter, value, sql::null()}) : value;
}

// Whether a RANGE frame's distance survives Spark's conversion to the type of the ordering value.
bool holds_distance(const Type& value, const Type& distance) {
  const auto own = distance.digits();
  return value.is_float() || (own && own->scale <= value.digits().value_or(Digits()).scale);
}

}  // namespace

std::string ExpressionPrinter::aggregate(const ExprPtr& value) {
  if (sql::is_order_sensitive(*value)) return ordered_aggregate(value);
  if (value->args.size() > 1 || (value->distinct && value->window))
    throw refusal(value->text + (value->distinct ? "(DISTINCT ...) as a window function" : "()"));
  const ExprPtr counted = counted_value(*value);
  const Type type = type_of(counted);
  const auto of = [&](const std::string& function, const std::string& argument) {
    return function + (value->distinct ? "(DISTINCT " : "(") + argument + ")" + over(*value);
  };
  if (sql::is_call(*value, "count count_star")) return of("count", print(counted));
  if (sql::is_call(*value, "min max bool_and bool_or") && !type.is_list())
    return of(lower(value->text), print(counted));
  if (sql::is_call(*value, "sum count_if countif")) return of("sum", as(counted, type_of(value)));
  if (sql::is_call(*value, "avg mean") && type.digits()) {
    const Type total = Type::decimal({38, type.digits().value_or(Digits()).scale});
    return "try_divide(double(" + of("sum", as(counted, total)) + "), " +
           of("count", print(counted)) + ")";
  }
  if (sql::is_call(*value, "avg mean stddev stddev_samp stddev_pop variance var_samp var_pop") &&
      type.is_number())
    return of(lower(value->text), as(counted, Type("DOUBLE")));
  // Spark's own median takes no frame.
  if (sql::is_call(*value, "median") && type_of(value).name() == "DOUBLE" && !value->distinct)
    return of("percentile", as(counted, Type("DOUBLE")) + ", 0.5D");
  if (sql::is_call(*value, "approx_count_distinct") && sql::is_approximate(*value))
    return of("approx_count_distinct", print(counted));
  throw refusal(value->text + "(" + type.name() + ")");
}

// Collects each value with its sort keys into a list, and sorts the list.
std::string ExpressionPrinter::ordered_aggregate(const ExprPtr& value) {
  const bool is_string = sql::is_call(*value, "string_agg group_concat listagg");
  if (value->window || value->distinct ||
      (!is_string && !sql::is_call(*value, "first last any_value arbitrary list array_agg")))
    throw refusal(value->text + (value->window     ? "() as a window function"
                                 : value->distinct ? "(DISTINCT ...)"
                                                   : "()"));
  Strings members{"'v', " +
                  (is_string ? as(value->args.at(0), Type("VARCHAR")) : print(value->args.at(0)))};
  std::string comparison = "CASE WHEN false THEN 0";
  for (const auto& term : value->order) {
    const std::string key = "k" + std::to_string(members.size());
    members.push_back("'" + key + "', " + print(term.expr));
    comparison += filled(
        " WHEN a.#1 IS NULL AND b.#1 IS NOT NULL THEN #2 WHEN a.#1 IS NOT NULL AND b.#1 IS NULL "
        "THEN - #2 WHEN a.#1 > b.#1 THEN #3 WHEN a.#1 < b.#1 THEN - #3",
        {key, term.nulls == sql::Nulls::First ? "-1" : "1",
         term.direction == sql::Direction::Descending ? "-1" : "1"});
  }
  const std::string filter =
      value->filter ? " FILTER (WHERE " + as(value->filter, Type("BOOLEAN")) + ")" : "";
  std::string list = "array_sort(collect_list(named_struct(" + join(members, ", ") + "))" + filter +
                     ", (a, b) -> " + comparison + " ELSE 0 END).v";
  if (is_string || sql::is_call(*value, "any_value")) list = "array_compact(" + list + ")";
  if (is_string)
    return filled("CASE WHEN size(#1) > 0 THEN array_join(#1, #2) END",
                  {list, value->args.size() > 1 ? print(value->args[1]) : "','"});
  return filled(sql::is_call(*value, "list array_agg") ? "CASE WHEN size(#1) > 0 THEN #1 END"
                : sql::is_call(*value, "last")         ? "try_element_at(#1, -1)"
                                                       : "try_element_at(#1, 1)",
                {list});
}

std::string ExpressionPrinter::window_function(const ExprPtr& value) {
  const Exprs& args = value->args;
  if (!value->order.empty())
    throw refusal(value->text + "() with an order of its own, or over a frame of peers");
  const std::string name = sql::is_call(*value, "rank_dense") ? "dense_rank" : lower(value->text);
  const std::string nulls = value->window->ignore_nulls ? ") IGNORE NULLS" : ")";
  const auto number = [&](size_t index) {
    return index < args.size() ? constant_text(args[index]).value_or("NULL") : "1";
  };
  if (is_one_of(name, "row_number rank dense_rank percent_rank cume_dist"))
    return name + "()" + over(*value);
  if (is_one_of(name, "ntile nth_value") && parse_integer(number(args.size() - 1)).value_or(0) < 1)
    throw refusal(name + "() with a count below 1");
  if (is_one_of(name, "lag lead") && !parse_integer(number(1)))
    throw refusal(name + "() with a distance that is not a whole number");
  if (name == "ntile") return "ntile(" + number(0) + ")" + over(*value);
  if (is_one_of(name, "first_value last_value"))
    return name + "(" + print(args.at(0)) + nulls + over(*value);
  if (name == "nth_value")
    return name + "(" + print(args.at(0)) + ", " + number(1) + nulls + over(*value);
  if (is_one_of(name, "lag lead"))
    return name + "(" + print(args.at(0)) + ", " + number(1) + ", " +
           as(args.size() > 2 ? args[2] : sql::null(), type_of(value)) + nulls + over(*value);
  return aggregate(value);
}

std::string ExpressionPrinter::over(const sql::Expr& value) {
  if (!value.window) return "";
  const sql::WindowSpec& window = *value.window;
  if (window.unit == sql::FrameUnit::Groups || !window.exclude.empty())
    throw refusal("a frame with GROUPS or EXCLUDE");
  const auto edge = [&](const sql::FrameBound& bound) -> std::string {
    const bool is_before =
        bound.kind == sql::BoundKind::Preceding || bound.kind == sql::BoundKind::UnboundedPreceding;
    if (bound.distance && !type_of(bound.distance).is_number())
      throw refusal("a frame measured in time");
    if (bound.distance && window.unit == sql::FrameUnit::Range &&
        !holds_distance(type_of(window.order.at(0).expr), type_of(bound.distance)))
      throw refusal("a frame with more decimals than the value that it orders by");
    if (bound.kind == sql::BoundKind::CurrentRow) return "CURRENT ROW";
    return (bound.distance ? constant_text(bound.distance).value_or("NULL") : "UNBOUNDED") +
           (is_before ? " PRECEDING" : " FOLLOWING");
  };
  const auto position = [&](const sql::FrameBound& bound) {
    const double distance = std::stod(constant_text(bound.distance).value_or("0"));
    return bound.kind == sql::BoundKind::Preceding ? -distance : distance;
  };
  if (window.start.distance && window.end.distance && position(window.start) > position(window.end))
    throw refusal("a frame that ends before it starts");
  const bool has_no_frame = sql::is_call(
      value, "row_number rank dense_rank rank_dense percent_rank cume_dist ntile lag lead");
  const Strings partition =
      mapped(window.partition, [&](const ExprPtr& key) { return print(key); });
  std::string text = (partition.empty() ? "" : "PARTITION BY " + join(partition, ", ")) +
                     (window.order.empty() ? " ORDER BY true" : ordering(window.order));
  if (!has_no_frame)
    text += (window.unit == sql::FrameUnit::Rows ? " ROWS BETWEEN " : " RANGE BETWEEN ") +
            edge(window.start) + " AND " + edge(window.end);
  return " OVER (" + text + ")";
}

}  // namespace ingot::engine::spark
