#include <cmath>
#include <limits>

#include "base/ranges.h"
#include "sql/dialects/date_parts.h"
#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"

namespace ingot::sql::dialects::snowflake {
namespace {

/// An upper bound on the absolute value of an expression of constants; unset for any other.
std::optional<double> bound_of(const Expr& value, int depth = 0) {
  constexpr int kDeepest = 8;
  if (const auto number = integer_value(value)) return std::abs(static_cast<double>(*number));
  const bool is_sum = is_infix(value, "+") || is_infix(value, "-");
  const bool is_choice = value.kind == ExprKind::Case || is_call(value, "iff");
  if (depth > kDeepest || (!is_sum && !is_choice && !is_infix(value, "*"))) return std::nullopt;
  double bound = is_sum || is_choice ? 0 : 1;
  for (size_t i = 0; i < value.args.size(); ++i) {
    if (is_choice && i % 2 == 0 && i + 1 < value.args.size()) continue;
    const auto part = value.args[i]->text == "NULL" ? 0 : bound_of(*value.args[i], depth + 1);
    if (!part) return std::nullopt;
    bound = is_choice ? std::max(bound, *part) : is_sum ? bound + *part : bound * *part;
  }
  return bound;
}

ExprPtr operand_beside(const Site& site, const Operand& from, const Type& other) {
  if (!from.type.is_text() && !from.type.is_json()) return from.value;
  if (other.name() == "INTERVAL" && is_one_of(site.original().text, "+ -"))
    return converted(from, Type("TIMESTAMP"));
  if (is_day_or_timestamp(other)) {
    const bool is_count = other.is_date() && (from.type.is_json() || site.original().text == "+" ||
                                              parse_integer(from.value->text));
    if (is_count) return converted(from, Type("INTEGER"));
    return other.is_date() ? converted(from, other) : from.value;
  }
  if (from.type.is_json()) return call("_variant_operand", {from.value});
  return text_as_number(
      from, other.is_float() || other.is_json() ? Type("DOUBLE") : Type::decimal({18, 5}));
}

}  // namespace

ExprPtr convert_operands(Site& site) {
  if (site.arity() == 0 || site.arity() > 2) return nullptr;
  const std::array types{site.type(0), site.type(site.arity() - 1)};
  if (!types[0].is_known() || !types[1].is_known())
    return site.is_guessing() ? site.placeholder() : nullptr;
  for (size_t i = 0; i < site.arity(); ++i)
    site.replace(i, operand_beside(site, operand(site, i), types.at(1 - i)));
  return nullptr;
}

ExprPtr add(Site& site) {
  if (is_whole_days(*site.original().args[1]))
    return site.type(0).is_date() ? cast(site.node(), Type("DATE")) : site.node();
  // DuckDB adds only 32-bit integers to a date.
  for (const size_t date : {0U, 1U}) {
    if (site.type(date).is_date() && site.type(1 - date).is_number())
      site.replace(1 - date, converted(operand(site, 1 - date), Type("INTEGER")));
  }
  return nullptr;
}

// DuckDB gives a constant the narrowest type that holds it, and computes in that type.
ExprPtr widen_integers(Site& site) {
  const auto is_narrow = [&](size_t side) {
    return site.type(side).digits().value_or(Digits()).precision <= 10;
  };
  if (!site.type(0).is_integer() || !site.type(1).is_integer()) return nullptr;
  const auto bound = bound_of(site.original());
  const bool is_product = site.original().text == "*";
  if (bound >= static_cast<double>(std::numeric_limits<int64_t>::max())) {
    site.replace(0, cast(site.arg(0), Type("HUGEINT")));
  } else if (is_narrow(0) && is_narrow(1) &&
             (is_product || !bound || bound > std::numeric_limits<int32_t>::max())) {
    site.replace(0, cast(site.arg(0), Type("BIGINT")));
  }
  return nullptr;
}

// FLOOR or CEIL of an integer is that integer. DuckDB would pass it through a float.
ExprPtr whole_number(Site& site) { return site.type(0).is_integer() ? site.arg(0) : site.node(); }

// Snowflake shifts within 128 bits, and keeps the sign. DuckDB refuses to shift a negative number
// left.
ExprPtr shift_bits(Site& site) {
  return expand(lower(site.original().text).ends_with("left")
                    ? "#1::HUGEINT * (1::HUGEINT << #2)"
                    : "#1::BIGINT >> least(#2, 63 + 0 * #2)",
                site.args());
}

// The argument only says whether the numbers would wrap round to negative ones.
ExprPtr sequence_number(Site& /*site*/) { return name("_sequence"); }

ExprPtr random_integer(Site& site) {
  if (site.arity() > 0) site.warn("RANDOM's seed has no effect: each run gives other numbers");
  return expand("(hash(random())::HUGEINT - 9223372036854775808)::BIGINT", {});
}

// Exact bounds give a number with as many decimals as they have.
ExprPtr uniform(Site& site) {
  const auto least = site.type(0).digits();
  const auto greatest = site.type(1).digits();
  if (!least || !greatest)
    return expand("#1 + (#2::DOUBLE - #1) * _uniform_fraction(#3::BIGINT)", site.args());
  const int scale = std::max(least->scale, greatest->scale);
  if (scale == 0)
    return expand("_uniform_integer(#1::BIGINT, #2::BIGINT, #3::BIGINT)", site.args());
  const Exprs units{literal("1" + std::string(scale, '0')),
                    literal("0." + std::string(scale - 1, '0') + "1")};
  return expand("_uniform_integer((#1 * #4)::BIGINT, (#2 * #4)::BIGINT, #3::BIGINT) * #5",
                concatenated(site.args(), units));
}

}  // namespace ingot::sql::dialects::snowflake
