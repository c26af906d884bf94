#include <array>

#include "sql/dialects/handlers.h"
#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

// Text is read as a number if the other operand is a number or text. A FLOAT becomes a DOUBLE if
// the other is an exact number.
ExprPtr convert_operands(Site& site) {
  const std::array types{site.type(0), site.type(1)};
  const auto is_text = [](const Type& type) { return type.is_text() || type.is_json(); };
  for (const size_t side : {0U, 1U}) {
    const Type& other = types.at(1 - side);
    if (is_text(types.at(side)) && (other.is_number() || is_text(other)))
      site.replace(side, convert_argument(site, side, 'n'));
    if (types.at(side).name() == "FLOAT" && other.digits())
      site.replace(side, cast(site.arg(side), Type("DOUBLE")));
  }
  return nullptr;
}

// An integer constant has only the precision of its own digits, which decides the quotient's scale.
ExprPtr size_constant_divisor(Site& site) {
  const auto divisor = integer_value(*site.original().args[1]);
  if (divisor && site.type(0).is_decimal()) {
    const auto digits = static_cast<int>(std::to_string(std::abs(*divisor)).size());
    site.replace(1, cast(site.arg(1), Type::decimal({digits, 0})));
  }
  return nullptr;
}

ExprPtr nonzero_divisor(const Site& site) {
  return integer_value(*site.original().args[1]).value_or(0) != 0
             ? site.arg(1)
             : expand("nullif(#1, 0)", {site.arg(1)});
}

ExprPtr modulo(Site& site) {
  const bool is_positive = is_call(site.original(), "pmod");
  return expand(is_positive ? "(#1 % #2 + #2) % #2" : "#1 % #2",
                {site.arg(0), nonzero_divisor(site)});
}

// DuckDB's // keeps the fraction of what is not an integer.
ExprPtr whole_quotient(Site& site) {
  const auto has_fraction = [&](size_t side) {
    const Type type = site.type(side);
    return type.is_float() || type.is_decimal();
  };
  const bool is_fractional = has_fraction(0) || has_fraction(1);
  return expand(is_fractional ? "round((#1 - #1 % #2) / #2)::BIGINT" : "#1 // #2",
                {site.arg(0), nonzero_divisor(site)});
}

// A tie after an even digit is cut off, and all else is rounded as usual.
ExprPtr round_half_even(Site& site) {
  const auto places =
      site.arity() == 1 ? std::optional<int64_t>(0) : integer_value(*site.original().args[1]);
  if (!places || std::abs(*places) > 17)
    throw site.refusal("needs a constant scale of at most 17 digits");
  const Type type = site.type(0);
  const Exprs args{site.arg(0), integer(*places)};
  if (type.is_float()) return cast(expand("_round_half_even(#1::VARCHAR, #2)", args), type);
  if (type.digits().value_or(Digits()).scale <= *places) return call("round", args);
  const std::string zeros(std::abs(*places), '0');
  const std::string half = *places < 0 ? "5" + zeros.substr(1) : "0." + zeros + "5";
  return expand("CASE WHEN abs(#1) % (4 * #3) = #3 THEN trunc(#1, #2) ELSE round(#1, #2) END",
                {args[0], args[1], literal(half)});
}

// As in Java, a shift wraps around, and a narrow integer is shifted as an INT.
ExprPtr shift_bits(Site& site) {
  const Type type = site.type(0);
  const bool is_wide = is_one_of(type.name(), "BIGINT HUGEINT UINTEGER UBIGINT");
  const std::string_view body = is_call(site.original(), "shiftleft")
                                    ? "_shift_left(#1::BIGINT, #2::BIGINT, #3)"
                                : is_call(site.original(), "shiftright")
                                    ? "#1::BIGINT >> (#2::BIGINT & (#3 - 1))"
                                    : "_shift_right_unsigned(#1::BIGINT, #2::BIGINT, #3)";
  return cast(expand(body, {site.arg(0), site.arg(1), integer(is_wide ? 64 : 32)}),
              Type(is_wide ? "BIGINT" : "INTEGER"));
}

// clang-format off
constexpr Rule kNumberRules[] = {
    handled("+ - * / // % mod pmod", 2, convert_operands),
    handled("/", 2, size_constant_divisor),
    handled("/", 2, divide),
    handled("*", 2, multiply),
    handled("//", 2, whole_quotient),
    handled("% mod pmod", 2, modulo),
    {"^", 2, "xor(#1, #2)"},

    // DuckDB would make a DOUBLE of an integer.
    when(&Type::is_integer, "ceil ceiling floor", 1, "#1"),
    typed("ceil ceiling floor", "n*", round_to_scale),
    typed("round", "n*", "round(#1, #2::INTEGER)"),
    native("abs acos acosh asin asinh atan atanh cbrt ceil ceiling cos cosh cot degrees exp floor lgamma radians round "
           "sin sinh sqrt tan tanh", "n"),
    typed("sign", "n", "CASE WHEN isnan(#1::DOUBLE) THEN #1::DOUBLE ELSE sign(#1)::DOUBLE END"),
    native("atan2 pow power", "nn"),
    typed("ln log", "n", "ln(CASE WHEN #1 > 0 THEN #1 END)"),
    typed("log10", "n", "log10(CASE WHEN #1 > 0 THEN #1 END)"),
    typed("log2", "n", "log2(CASE WHEN #1 > 0 THEN #1 END)"),
    typed("log", "nn", "CASE WHEN #1 > 0 AND #2 > 0 THEN log(#1, #2) END"),
    typed("isnan", "n", "coalesce(isnan(#1), false)"),
    {"rand", 0, "random()"},
    typed("bround", "n|*", round_half_even),
    {"e", 0, "exp(1)"},
    typed("csc", "n", "1 / sin(#1)"),
    typed("exp2", "n", "pow(2, #1)"),
    typed("expm1", "n", "_expm1(#1::DOUBLE)"),
    // Unlike Spark's, this gives NULL for every negative number.
    typed("log1p", "n", "_log1p(CASE WHEN #1 >= 0 THEN #1::DOUBLE END)"),
    typed("erf", "n", "_erf(#1::DOUBLE)"),
    typed("tgamma", "n", "_tgamma(#1::DOUBLE)"),
    typed("hypot", "nn", "_hypot(#1::DOUBLE, #2::DOUBLE)"),
    typed("negative", "n", "-(#1)"),
    typed("positive", "n", "#1"),
    {"bitnot", 1, "~(#1)"},
    typed("shiftleft shiftright shiftrightunsigned", "**", shift_bits),
};
// clang-format on

}  // namespace

std::span<const Rule> number_rules() { return kNumberRules; }

}  // namespace ingot::sql::dialects::singdata
