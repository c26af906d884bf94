#include <algorithm>

#include "base/ranges.h"
#include "duck/functions/quotient.h"
#include "sql/dialects/handlers.h"
#include "sql/types/typer.h"

namespace ingot::sql::dialects {
namespace {

constexpr int kMostDigits = 38;
constexpr int kBigintDigits = 18;

struct Exact {
  ExprPtr value;
  Digits digits;
};

enum class Excess { Round, Cut };
enum class OnZero { Null, Fail };

ExprPtr power_of_ten(int exponent) {
  if (exponent >= 0) return literal("1" + std::string(exponent, '0'));
  return literal("." + std::string(-exponent - 1, '0') + "1");
}

// The value's digits without the point, as an integer.
ExprPtr unscaled(const Exact& number, const Type& integer_type) {
  const auto [precision, scale] = number.digits;
  if (scale == 0) return cast(number.value, integer_type);
  const Type wide = Type::decimal({std::min(precision + scale + 1, kMostDigits), scale});
  return cast(infix(cast(number.value, wide), "*", power_of_ten(scale)), integer_type);
}

// Integer division would overflow at large scales, which come from dividing a quotient again. Those
// go through duck::kQuotient.
bool needs_own_function(Digits dividend, Digits divisor, Digits result) {
  return dividend.scale >= 12 || result.scale + divisor.scale >= 24;
}

ExprPtr by_own_function(const Exact& dividend, const Exact& divisor, Digits result, Excess excess,
                        OnZero on_zero) {
  const auto widened = [](const Exact& number) {
    return cast(number.value,
                Type::decimal({std::clamp(number.digits.precision, kBigintDigits + 2, kMostDigits),
                               number.digits.scale}));
  };
  const int shift = result.scale + divisor.digits.scale - dividend.digits.scale;
  const ExprPtr digits =
      call(duck::kQuotient, {widened(dividend), widened(divisor),
                             cast(string(std::to_string(shift)), Type("INTEGER")),
                             boolean(excess == Excess::Round), boolean(on_zero == OnZero::Fail)});
  return cast(
      infix(cast(digits, Type::decimal({kMostDigits, 0})), "*", power_of_ten(-result.scale)),
      Type::decimal(result));
}

// DuckDB divides decimals as doubles. This divides integers, to one digit more than the result
// keeps, and lets the final cast round that digit half away from zero.
ExprPtr exact_quotient(const Exact& dividend, const Exact& divisor, Digits result,
                       Excess excess = Excess::Round) {
  if (needs_own_function(dividend.digits, divisor.digits, result))
    return by_own_function(dividend, divisor, result, excess, OnZero::Null);
  const int scale = result.scale + (excess == Excess::Round ? 1 : 0);
  const int shift = scale + divisor.digits.scale - dividend.digits.scale;
  const bool is_small = dividend.digits.precision + std::max(shift, 0) <= kBigintDigits &&
                        divisor.digits.precision + std::max(-shift, 0) <= kBigintDigits;
  const Type integer_type(is_small ? "BIGINT" : "HUGEINT");
  const auto shifted = [&](const Exact& number, int places) {
    const ExprPtr digits = unscaled(number, integer_type);
    return places > 0 ? infix(digits, "*", power_of_ten(places)) : digits;
  };
  const ExprPtr quotient = infix(shifted(dividend, shift), "//", shifted(divisor, -shift));
  const ExprPtr whole = cast(
      quotient, Type::decimal({is_small && result.scale < 17 ? kBigintDigits : kMostDigits, 0}));
  return cast(infix(whole, "*", power_of_ten(-scale)), Type::decimal(result));
}

Digits snowflake_quotient_digits(Digits a, Digits b) {
  const int scale = std::max(a.scale, std::min(a.scale + 6, 12));
  return {std::min(a.precision - a.scale + b.scale + scale, kMostDigits), scale};
}

// Past 38 digits, Singdata reduces the scale to make room for whole digits, but not below six.
Digits singdata_digits(int whole, int scale) {
  if (whole + scale <= kMostDigits) return {whole + scale, scale};
  return {kMostDigits, std::max(std::min(scale, 6), kMostDigits - whole)};
}

Digits singdata_quotient_digits(Digits a, Digits b) {
  const Digits digits =
      singdata_digits(a.precision - a.scale + b.scale, std::max(6, a.scale + b.precision + 1));
  return {digits.precision, std::min(digits.scale, kMostDigits - 1)};
}

// A zero divisor gives NULL.
ExprPtr quotient(Site& site) {
  const Type left = site.type(0);
  const Type right = site.type(1);
  const auto a = left.digits();
  const auto b = right.digits();
  const bool is_snowflake = site.dialect() == Dialect::Snowflake;
  if (!a || !b || (!is_snowflake && left.is_integer() && right.is_integer())) {
    return expand("#1 / nullif(#2, 0)", site.args());
  }
  return exact_quotient(
      {site.arg(0), *a}, {site.arg(1), *b},
      is_snowflake ? snowflake_quotient_digits(*a, *b) : singdata_quotient_digits(*a, *b));
}

// Division by duck::kQuotient, or null if that is not needed. It fails on a zero divisor by itself,
// so no separate check repeats the dividend.
ExprPtr checked_quotient(Site& site) {
  const auto a = site.type(0).digits();
  const auto b = site.type(1).digits();
  if (!a || !b || !needs_own_function(*a, *b, snowflake_quotient_digits(*a, *b))) return nullptr;
  return by_own_function({site.arg(0), *a}, {site.arg(1), *b}, snowflake_quotient_digits(*a, *b),
                         Excess::Round, OnZero::Fail);
}

bool is_nonzero_constant(const Expr& value) {
  return value.kind == ExprKind::Literal &&
         value.text.find_first_of("123456789") < value.text.find('e');
}

}  // namespace

ExprPtr quotient_by_integers(const Expr& quotient) {
  const int shift = std::stoi(quotient.args.at(2)->args.at(0)->text);
  const bool rounds = is_one_of(quotient.args.at(3)->text, "true");
  const auto shifted = [&](size_t side, int places) {
    const ExprPtr& number = quotient.args[side];
    const ExprPtr digits =
        unscaled({number, Type(number->text).digits().value_or(Digits())}, Type("HUGEINT"));
    return places > 0 ? infix(digits, "*", power_of_ten(places)) : digits;
  };
  const int places = shift + (rounds ? 1 : 0);
  ExprPtr result = infix(shifted(0, places), "//", shifted(1, -places));
  if (rounds) result = expand("CAST(CAST(#1 AS DECIMAL(38, 0)) * .1 AS HUGEINT)", {result});
  if (!is_one_of(quotient.args.at(4)->text, "true")) return result;
  return case_when({expand("#2 = 0 AND #1 IS NOT NULL", quotient.args),
                    failure(string("Division by zero")), result});
}

// Widens the scale, to which DuckDB would truncate the midpoint of two decimals.
ExprPtr interpolate(Site& site) {
  if (site.arity() == 0) return nullptr;
  const Type type = site.type(0);
  const Digits digits = type.digits().value_or(Digits());
  if (!type.is_decimal()) return nullptr;
  site.replace(0, cast(site.arg(0), Type::decimal({std::min(digits.precision + 3, kMostDigits),
                                                   std::min(digits.scale + 3, kMostDigits - 1)})));
  return nullptr;
}

ExprPtr divide(Site& site) {
  const bool is_remainder = is_one_of(site.original().text, "% mod");
  const bool fails =
      site.dialect() == Dialect::Snowflake && !is_nonzero_constant(*site.original().args[1]);
  if (ExprPtr exact = fails && !is_remainder ? checked_quotient(site) : nullptr) return exact;
  ExprPtr result = is_remainder ? site.node() : quotient(site);
  if (!fails || site.wants_only_type()) return result;
  return case_when({expand("#2 = 0 AND #1 IS NOT NULL", site.args()),
                    failure(string("Division by zero")), result});
}

ExprPtr divide_or_zero(Site& site) {
  const ExprPtr result = quotient(site);
  const bool null_too = is_call(site.original(), "div0null");
  return case_when(
      {expand(null_too ? "#1 IS NOT NULL AND coalesce(#2, 0) = 0" : "#1 IS NOT NULL AND #2 = 0",
              site.args()),
       integer(0), result});
}

ExprPtr multiply(Site& site) {
  const Type left = site.type(0);
  const Type right = site.type(1);
  const auto a = left.digits();
  const auto b = right.digits();
  if (site.dialect() == Dialect::Snowflake && left.name() == "INTEGER" && right == left)
    return expand("#1::BIGINT * #2", site.args());
  if (!a || !b || (left.is_integer() && right.is_integer())) return nullptr;
  // DuckDB would keep the product within 18 digits, and overflow.
  const int precision = std::min(a->precision + b->precision, kMostDigits);
  const bool overflows =
      precision > kBigintDigits && std::max(a->precision, b->precision) <= kBigintDigits;
  const ExprPtr factor =
      overflows ? cast(site.arg(0), Type::decimal({kBigintDigits + 1, a->scale})) : site.arg(0);
  ExprPtr product = infix(factor, "*", site.arg(1));
  const int scale = std::max({a->scale, b->scale, 12});
  if (site.dialect() == Dialect::Singdata) {
    const int whole = a->precision - a->scale + b->precision - b->scale + 1;
    return cast(product, Type::decimal(singdata_digits(whole, a->scale + b->scale)));
  }
  if (a->scale + b->scale <= scale) return product;
  return cast(product, Type::decimal({precision, scale}));
}

ExprPtr average(Site& site) {
  const Type type = site.type(0);
  const auto digits = type.digits();
  const bool is_snowflake = site.dialect() == Dialect::Snowflake;
  if (!digits || (type.is_integer() && !is_snowflake)) return nullptr;
  const Exact sum{site.renamed("sum", site.args()), {kMostDigits, digits->scale}};
  const Exact count{site.renamed("count", site.args()), {kBigintDigits, 0}};
  if (is_snowflake && site.original().window)
    return exact_quotient(sum, count, {kMostDigits, std::min(digits->scale + 3, kMostDigits - 1)},
                          Excess::Cut);
  const Digits singdata{std::min(digits->precision + 4, kMostDigits),
                        std::min(digits->scale + 4, kMostDigits - 1)};
  const Digits result =
      is_snowflake ? snowflake_quotient_digits(sum.digits, count.digits) : singdata;
  return site.is_in_pivot() ? cast(site.node(), Type::decimal(result))
                            : exact_quotient(sum, count, result);
}

ExprPtr narrow_sum(Site& site) {
  const Type type = site.type(0);
  const auto digits = type.digits();
  if (!digits) return nullptr;
  if (type.is_integer()) return cast(site.node(), Type("BIGINT"));
  return cast(site.node(),
              Type::decimal({std::min(digits->precision + 10, kMostDigits), digits->scale}));
}

ExprPtr round_to_scale(Site& site) {
  const std::string function = is_call(site.original(), "floor") ? "floor" : "ceil";
  const auto places = integer_value(*site.original().args[1]);
  if (!places || std::abs(*places) >= kMostDigits) throw site.refusal("needs a constant scale");
  const int exponent = static_cast<int>(*places);
  // A float represents a power of ten exactly, but not its reciprocal, so divide instead.
  const bool is_float = site.type(0).is_float();
  const auto shifted = [&](const ExprPtr& value, int by) {
    return is_float && by < 0 ? infix(value, "/", power_of_ten(-by))
                              : infix(value, "*", power_of_ten(by));
  };
  return shifted(call(function, {shifted(site.arg(0), exponent)}), -exponent);
}

ExprPtr hash_values(Site& site) {
  site.warn(
      "HASH gives different numbers than in the warehouse; use MD5 or SHA2 for values that must "
      "agree");
  return expand("(#1 >> 1)::BIGINT", {site.node()});
}

ExprPtr collect_non_null(Site& site) {
  Expr list = *site.renamed("list", site.args());
  if (is_call(site.original(), "collect_set array_unique_agg")) list.distinct = true;
  return call("coalesce",
              {with_filter(share(std::move(list)), is_not_null(site.arg(0))), call("list_value")});
}

// A row counts only if none of its values is NULL.
ExprPtr count_together(Site& site) {
  if (site.arity() < 2) return nullptr;
  return site.renamed(
      "count",
      {case_when({all_of(mapped(site.args(), is_not_null)), call("row", site.args()), null()})});
}

ExprPtr share_of_total(Site& site) {
  if (!site.original().window) throw site.refusal("needs an OVER clause");
  const auto digits = site.type(0).digits();
  Expr sum = *site.renamed("sum", site.args());
  sum.window = std::make_shared<const WindowSpec>(WindowSpec{sum.window->partition});
  const ExprPtr total = share(std::move(sum));
  if (!digits) return expand("#1 / nullif(#2, 0)", {site.arg(0), total});
  const Digits wide{kMostDigits, digits->scale};
  return exact_quotient({site.arg(0), *digits}, {total, wide},
                        snowflake_quotient_digits(*digits, wide));
}

ExprPtr round_by_mode(Site& site) {
  const std::string mode = site.constant_text(2, "rounding mode");
  if (same_name(mode, "HALF_AWAY_FROM_ZERO")) return expand("round(#1, #2::INTEGER)", site.args());
  const auto digits = site.type(0).digits();
  const auto places = integer_value(*site.original().args[1]);
  if (!same_name(mode, "HALF_TO_EVEN") || !places || std::abs(*places) >= kBigintDigits)
    throw site.refusal("takes a constant scale, and HALF_AWAY_FROM_ZERO or HALF_TO_EVEN");
  if (!digits || digits->scale <= *places) return expand("round(#1, #2::INTEGER)", site.args());
  // A tie after an even digit is truncated; all else is rounded as usual.
  const Type whole("HUGEINT");
  const ExprPtr unit = cast(power_of_ten(digits->scale - static_cast<int>(*places)), whole);
  return expand(
      "CASE WHEN abs(#3) % (2 * #4) * 2 = #4 THEN trunc(#1, #2::INTEGER) ELSE round(#1, "
      "#2::INTEGER) END",
      {site.arg(0), site.arg(1), unscaled({site.arg(0), *digits}, whole), unit});
}

// A nested call's NULL test is hoisted into the outer one, or the text would double at each level.
ExprPtr null_if_any_null(Site& site) {
  Exprs values = site.args();
  Exprs tests;
  for (size_t i = 0; i < values.size(); ++i) {
    const ExprPtr value = values[i];
    const bool is_nested = is_call(*site.original().args[i], "greatest least") &&
                           value->kind == ExprKind::Case &&
                           is_call(*value->args.back(), "greatest least");
    tests.push_back(is_nested ? value->args[0] : is_null(value));
    if (is_nested) values[i] = value->args.back();
  }
  return case_when({any_of(tests), null(), with_args(site.node(), values)});
}

}  // namespace ingot::sql::dialects
