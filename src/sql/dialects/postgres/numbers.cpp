#include "base/ranges.h"
#include "sql/dialects/postgres/types.h"
#include "sql/types/typer.h"

namespace ingot::sql::dialects::postgres {
namespace {

constexpr int kNarrowDigits = 18;

Digits digits_at(Site& site, size_t index) { return site.type(index).digits().value_or(Digits()); }

Exprs numeric_texts(Site& site) {
  Exprs texts;
  for (size_t i = 0; i < site.arity(); ++i) {
    const Type type = site.type(i);
    texts.push_back(numeric_text(site.arg(i), type));
  }
  return texts;
}

bool is_plain_divisor(const Expr& divisor) {
  return divisor.kind == ExprKind::Literal &&
         divisor.text.find_first_of("123456789") != std::string::npos;
}

// Fails on a zero divisor, for which DuckDB would give NULL or infinity.
ExprPtr unless_by_zero(Site& site, const ExprPtr& result) {
  if (is_plain_divisor(*site.original().args[1]) || site.wants_only_type()) return result;
  return case_when({expand("#2 = 0 AND #1 IS NOT NULL", site.args()),
                    failure(string("division by zero")), result});
}

// Computes in the wider type. DuckDB would give a constant the type of a narrower column beside it.
ExprPtr whole_arithmetic(Site& site) {
  const std::string& written = site.original().text;
  const bool is_left_narrower = digits_at(site, 0).precision < digits_at(site, 1).precision;
  const Type wider = site.type(is_left_narrower ? 1 : 0);
  const auto operand = [&](size_t i) {
    return wider.is_integer() && site.type(i) != wider ? cast(site.arg(i), wider) : site.arg(i);
  };
  if (!is_one_of(written, "/ % mod")) return infix(operand(0), written, operand(1));
  return unless_by_zero(site, infix(operand(0), written == "/" ? "//" : "%", operand(1)));
}

ExprPtr float_quotient(Site& site) { return unless_by_zero(site, site.node()); }

ExprPtr numeric_quotient(Site& site) {
  const int scale = std::max(digits_at(site, 0).scale, digits_at(site, 1).scale);
  return as_numeric(routine("divide", numeric_texts(site)), scale);
}

ExprPtr numeric_remainder(Site& site) {
  const int scale = is_call(site.original(), "div")
                        ? 0
                        : std::max(digits_at(site, 0).scale, digits_at(site, 1).scale);
  return cast(routine(is_call(site.original(), "div") ? "div" : "mod", numeric_texts(site)),
              Type::decimal({kUnconstrained.precision, scale}));
}

// Widens the left operand if need be: DuckDB keeps a result within 18 digits if both operands are,
// and overflows.
ExprPtr with_room(Site& site, int needed) {
  const Digits left = digits_at(site, 0);
  const bool overflows = needed > kNarrowDigits && left.precision <= kNarrowDigits;
  return infix(
      overflows ? cast(site.arg(0), Type::decimal({kNarrowDigits + 1, left.scale})) : site.arg(0),
      site.original().text, site.arg(1));
}

ExprPtr numeric_sum(Site& site) {
  const Digits a = digits_at(site, 0);
  const Digits b = digits_at(site, 1);
  return with_room(site, std::max(a.precision - a.scale, b.precision - b.scale) +
                             std::max(a.scale, b.scale) + 1);
}

ExprPtr numeric_product(Site& site) {
  const Digits a = digits_at(site, 0);
  const Digits b = digits_at(site, 1);
  const bool fits = a.scale + b.scale < kUnconstrained.scale ||
                    a.precision + b.precision <= kUnconstrained.precision;
  return fits ? with_room(site, a.precision + b.precision)
              : as_numeric(routine("multiply", numeric_texts(site)), std::max(a.scale, b.scale));
}

ExprPtr to_places(Site& site) {
  const Digits digits = digits_at(site, 0);
  const auto places = site.arity() == 1 ? 0 : integer_value(*site.original().args[1]);
  const bool is_plain = places && *places >= 0 && *places <= kUnconstrained.scale;
  const ExprPtr count = site.arity() == 1 ? integer(0) : site.arg(1);
  if (is_plain && *places < digits.scale)
    return site.renamed(site.original().text, {site.arg(0), count});
  const ExprPtr text = routine(lower(site.original().text), {numeric_texts(site)[0], count});
  if (!places || *places > kUnconstrained.scale) return as_numeric(text);
  return cast(text,
              Type::decimal({kUnconstrained.precision, is_plain ? static_cast<int>(*places) : 0}));
}

ExprPtr inexact_numeric(Site& site) {
  const std::string name = lower(site.original().text);
  const Exprs args = numeric_texts(site);
  const bool is_log = name.starts_with("log");
  const std::string function = is_log ? "log" : is_one_of(name, "^ pow") ? "power" : name;
  return as_numeric(routine(
      "inexact",
      {string(function), is_log && args.size() == 1 ? string("10") : args[0], args.back()}));
}

ExprPtr sum_of(Site& site) {
  const Type type = site.type(0);
  const auto digits = type.digits();
  if (!type.is_integer() || !digits) return site.node();
  return cast(site.node(), digits->precision <= kNarrowDigits
                               ? Type("BIGINT")
                               : Type::decimal({kUnconstrained.precision, 0}));
}

ExprPtr numeric_average(Site& site) {
  const Digits digits = digits_at(site, 0);
  const ExprPtr sum = numeric_text(site.renamed("sum", site.args()),
                                   Type::decimal({kUnconstrained.precision, digits.scale}));
  if (site.is_in_pivot()) return site.node();
  return as_numeric(
      routine("divide", {sum, cast(site.renamed("count", site.args()), Type("VARCHAR"))}),
      digits.scale);
}

// DuckDB gives NaN where the variance is zero, and Postgres NULL.
ExprPtr regression(Site& site) { return call("_null_for_nan", {site.node()}); }

// Where Postgres fails or gives NaN for a value that is not finite, DuckDB gives a number or NULL.
ExprPtr of_finite_values(Site& site) {
  const bool takes_nan = is_call(site.original(), "sin cos tan cot");
  const ExprPtr message = string(lower(site.original().text) + ": input is out of range");
  return site.renamed(
      site.original().text, mapped(site.args(), [&](const ExprPtr& value) {
        return case_when({expand(takes_nan ? "isinf(#1)" : "NOT isfinite(#1)", {value}),
                          failure(message), value});
      }));
}

ExprPtr shifted(Site& site) {
  const Type type = site.type(0);
  const bool is_wide = digits_at(site, 0).precision > kNarrowDigits;
  const ExprPtr places = infix(site.arg(1), "&", integer(is_wide ? 63 : 31));
  if (site.original().text == ">>") return infix(site.arg(0), ">>", places);
  // Bits that are shifted past the top are dropped.
  const ExprPtr half = literal(is_wide                     ? "9223372036854775808"
                               : type.name() == "SMALLINT" ? "32768"
                                                           : "2147483648");
  const ExprPtr wrapped =
      expand("((#1::HUGEINT * (1::HUGEINT << #2) + #3) & (2 * #3::HUGEINT - 1)) - #3",
             {site.arg(0), places, half});
  return type.is_known() ? cast(wrapped, type) : wrapped;
}

ExprPtr hexadecimal(Site& site) {
  const bool is_wide = digits_at(site, 0).precision > kNarrowDigits;
  return expand(is_wide ? "lower(hex(#1))" : "lower(hex(#1::BIGINT & 4294967295))", site.args());
}

// DuckDB's quantile_cont has the type of its values, and so would truncate a midpoint.
ExprPtr continuous_percentile(Site& site) {
  const Type type = site.type(0);
  if (type.is_number()) site.replace(0, converted(site, 0, Type("DOUBLE")));
  return site.node();
}

// clang-format off
constexpr Rule kNumberRules[] = {
    typed("+ - * / % mod", "Ww", whole_arithmetic),
    typed("+ - * / % mod", "wW", whole_arithmetic),
    typed("+ -", "Nn", numeric_sum),
    typed("+ -", "nN", numeric_sum),
    typed("*", "Nn", numeric_product),
    typed("*", "nN", numeric_product),
    typed("/", "Nn", numeric_quotient),
    typed("/", "nN", numeric_quotient),
    typed("% mod div", "nn", numeric_remainder),
    native("+ - *", "Rr"), native("+ - *", "rR"),
    typed("/", "Rr", float_quotient), typed("/", "rR", float_quotient),
    native("+ - *", "Ff"), native("+ - *", "fF"), native("+ - *", "Rf"), native("+ - *", "fR"),
    typed("/", "ff", float_quotient),
    native("+ - abs @", "W"), native("+ - abs @", "N"), native("+ - abs @", "R"), native("+ - abs @", "f"),
    native("& |", "ww"),
    native("~", "w"),
    typed("#", "ww", "xor(#1, #2)"),
    typed("<< >>", "wi", shifted),

    typed("sqrt exp ln log log10", "N", inexact_numeric),
    typed("^ pow power", "Nn", inexact_numeric),
    typed("^ pow power", "nN", inexact_numeric),
    typed("log", "nn", inexact_numeric),
    typed("^ pow power", "ff", "_pg_power(#1, #2)"),
    typed("exp", "f", "_pg_exp(#1)"),
    typed("sqrt |/", "f", "sqrt(_within(#1, 0, 'inf', 'sqrt'))"),
    typed("ln", "f", "ln(_within(#1, 5e-324, 'inf', 'ln'))"),
    typed("log log10", "f", "log10(_within(#1, 5e-324, 'inf', 'log'))"),
    typed("acos", "f", "acos(_within(#1, -1, 1, 'acos'))"),
    typed("asin", "f", "asin(_within(#1, -1, 1, 'asin'))"),
    typed("atanh", "f", "atanh(_within(#1, -1, 1, 'atanh'))"),
    typed("acosh", "f", "acosh(_within(#1, 1, 'inf', 'acosh'))"),
    typed("||/", "f", "cbrt(#1)"),
    typed("sin cos tan cot", "f", of_finite_values),
    native("cbrt atan sinh cosh tanh asinh degrees radians", "f"),
    native("atan2", "ff"),
    native("ceil ceiling floor", "N"), native("ceil ceiling floor", "f"),
    typed("round trunc", "N", to_places),
    typed("round trunc", "ni", to_places),
    typed("round", "f", "CASE WHEN abs(#1) < 1e16 THEN round_even(#1, 0) ELSE #1 END"),
    native("trunc", "f"),
    native("round trunc", "fi"),
    typed("sign", "N", "sign(#1)::DECIMAL(1, 0)"),
    typed("sign", "f", "sign(#1)::DOUBLE"),
    native("gcd lcm", "ww"),
    typed("factorial", "i", "CASE WHEN #1 < 0 THEN _fail('factorial of a negative number is undefined') ELSE factorial(#1) END"),
    typed("to_hex", "w", hexadecimal),

    typed("sum", "n", sum_of), native("sum avg", "V"),
    typed("avg", "n", numeric_average),
    native("sum avg stddev stddev_samp variance var_samp", "f"),
    typed("stddev_pop var_pop", "f", of_finite_values),
    typed("regr_r2", "ff", of_finite_values),
    typed("corr regr_slope regr_intercept", "ff", regression),
    native("covar_pop covar_samp regr_avgx regr_avgy regr_count regr_sxx regr_sxy regr_syy", "ff"),
    handled("quantile_cont", 2, continuous_percentile),
    native("bit_and bit_or bit_xor", "w"),
    native("bool_and bool_or", "o"),
    typed("every", "o", "bool_and(#1)"),
};
// clang-format on

}  // namespace

std::span<const Rule> number_rules() { return kNumberRules; }

}  // namespace ingot::sql::dialects::postgres
