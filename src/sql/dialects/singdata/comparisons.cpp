#include <algorithm>

#include "base/ranges.h"
#include "sql/dialects/singdata/rules.h"

// Where values are compared, or one of them is chosen, text is cast to the type of the other
// values, and becomes NULL if that fails.
namespace ingot::sql::dialects::singdata {
namespace {

/// Converts some of a site's arguments to a common type.
class CommonType {
 public:
  CommonType(Site& site, std::vector<size_t> places) : site_(site), places_(std::move(places)) {
    for (const size_t place : places_)
      types_.push_back(is_call(*site.original().args[place], "row") ? Type() : site.type(place));
  }
  explicit CommonType(Site& site) : CommonType(site, every_place(site, 0, 1)) {}

  static std::vector<size_t> every_place(const Site& site, size_t first, size_t step) {
    std::vector<size_t> places;
    for (size_t i = first; i < site.arity(); i += step) places.push_back(i);
    return places;
  }

  bool are_json() const {
    return has(&Type::is_json) && std::ranges::all_of(types_, [](const Type& type) {
             return type.is_json() || type.is_null();
           });
  }

  /// Reads text with a wide scale: DuckDB would round it to the type of the number beside it.
  void compare() {
    const bool is_whole = !has(&Type::is_float) && !has(&Type::is_decimal);
    const Type exact = is_whole ? Type::decimal({38, 18}) : Type("DOUBLE");
    const Type type = dominant();
    convert([&](const ExprPtr& text) {
      if (type.is_number()) return number_in(text, exact, ExprKind::TryCast);
      return is_plain_time(*text) ? text : from_text(text, type, ExprKind::TryCast);
    });
  }

  void choose() {
    const Type type = dominant();
    convert([&](const ExprPtr& text) {
      const bool is_whole = text->kind == ExprKind::String && parse_integer(text->text);
      if (type.is_number() ? is_whole : is_plain_time(*text)) return cast(text, type);
      site_.warn(
          fmt::format("text that is chosen beside {} values takes their type, and is NULL if it "
                      "cannot; cast them to STRING to keep it",
                      type_name(type)));
      return from_text(text, type, ExprKind::TryCast);
    });
  }

 private:
  bool has(bool (Type::*test)() const) const { return std::ranges::any_of(types_, test); }

  /// The type that text is converted to; unknown if there is none.
  Type dominant() const {
    if (has(&Type::is_float)) return Type("DOUBLE");
    Type dominant;
    for (const Type& type : types_) {
      const auto digits = type.digits();
      if (const auto wide = dominant.digits(); digits && wide && type != dominant) {
        const int scale = std::max(digits->scale, wide->scale);
        const int whole =
            std::max(digits->precision - digits->scale, wide->precision - wide->scale);
        dominant = type.is_integer() && dominant.is_integer()
                       ? (digits->precision > wide->precision ? type : dominant)
                       : Type::decimal({std::min(whole + scale, 38), scale});
      } else if (digits || is_instant(type) || (type.is_timestamp() && !is_instant(dominant)) ||
                 (!dominant.is_known() && (type.is_date() || type.name() == "BOOLEAN"))) {
        dominant = type;
      }
    }
    return dominant;
  }

  // DuckDB would also round an integer to the FLOAT beside it.
  void convert(const std::function<ExprPtr(const ExprPtr&)>& read) {
    const bool has_dominant = dominant().is_known();
    const bool has_exact = has(&Type::is_integer) || has(&Type::is_decimal);
    for (size_t i = 0; i < places_.size(); ++i) {
      const Type& type = types_[i];
      const ExprPtr value = aliased(site_.arg(places_[i]), "");
      if ((type.is_text() || type.is_json()) && has_dominant) {
        site_.replace(places_[i], read(as_text(value, type)));
      } else if (type.is_json() && has(&Type::is_text)) {
        site_.replace(places_[i], as_text(value, type));
      } else if (type.name() == "FLOAT" && has_exact) {
        site_.replace(places_[i], cast(value, Type("DOUBLE")));
      }
    }
  }

  Site& site_;
  std::vector<size_t> places_;
  std::vector<Type> types_;
};

ExprPtr compare(Site& site) {
  CommonType(site).compare();
  return nullptr;
}

ExprPtr choose(Site& site) {
  std::vector<size_t> results = CommonType::every_place(site, is_call(site.original(), "nvl2"), 1);
  if (site.original().kind == ExprKind::Case)
    results = concatenated(CommonType::every_place(site, 1, 2), {site.arity() - 1});
  CommonType(site, results).choose();
  return nullptr;
}

ExprPtr null_if_equal(Site& site) {
  site.type(0);
  const ExprPtr value = site.arg(0);
  CommonType(site).compare();
  return site.arg(0) == value ? site.node()
                              : case_when({equal(site.arg(0), site.arg(1)), null(), value});
}

ExprPtr decode_cases(Site& site) {
  std::vector<size_t> searched = concatenated({0}, CommonType::every_place(site, 1, 2));
  std::vector<size_t> results = CommonType::every_place(site, 2, 2);
  const bool has_default = site.arity() % 2 == 0;
  if (has_default) {
    results.push_back(searched.back());
    searched.pop_back();
  }
  CommonType(site, searched).compare();
  CommonType(site, results).choose();
  Exprs branches;
  for (size_t i = 1; i < searched.size(); ++i)
    append(branches, {same(site.arg(0), site.arg(searched[i])), site.arg(results[i - 1])});
  return case_when(concatenated(branches, {has_default ? site.arg(results.back()) : null()}));
}

// Singdata orders no JSON values. Here they order as Snowflake's variants do, and not as text.
ExprPtr order_json(Site& site) {
  if (!site.may_hold_json() || !CommonType(site).are_json()) return nullptr;
  const auto key = [](const ExprPtr& json) { return call("_variant_key", {aliased(json, "")}); };
  const Expr& written = site.original();
  if (is_call(written, "min max"))
    return site.renamed("arg_" + lower(written.text), {site.arg(0), key(site.arg(0))});
  if (is_call(written, "greatest least")) {
    const auto keyed = [&](const ExprPtr& json) {
      return null_if_any_is({json}, expand("{'k': #1, 'v': #2}", {key(json), json}));
    };
    return expand("(#1)['v']", {with_args(site.node(), mapped(site.args(), keyed))});
  }
  for (size_t i = 0; i < site.arity(); ++i) site.replace(i, key(site.arg(i)));
  return site.node();
}

ExprPtr choose_by_conditions(Site& site) {
  const bool has_default = site.arity() % 2 == 1;
  std::vector<size_t> results = CommonType::every_place(site, 1, 2);
  if (has_default) results.push_back(site.arity() - 1);
  CommonType(site, results).choose();
  return case_when(has_default ? site.args() : concatenated(site.args(), {null()}));
}

// clang-format off
constexpr Rule kComparisonRules[] = {
    handled("< > <= >= (between) greatest least", kAnyArity, order_json),
    handled("min max", 1, order_json),
    handled(kSortKey, 1, order_json),
    handled(kComparisons, kAnyArity, compare),
    handled("(distinct)", 2, compare),
    handled(kComparedWithRows, 2, compare),
    handled(kUnifiedColumn, kAnyArity, choose),
    handled("(case) coalesce ifnull nvl nvl2 greatest least", kAnyArity, choose),
    native("coalesce greatest least", "*+"),
    typed("nvl ifnull", "**", "coalesce(#1, #2)"),
    typed("nvl2", "***", "CASE WHEN #1 IS NOT NULL THEN #2 ELSE #3 END"),
    typed("nullif", "**", null_if_equal),
    typed("decode", "***+", decode_cases),
    native("decode", "*|*"),
    typed("multiif", "**+", choose_by_conditions),
    typed("raise_error", "t", "error(coalesce(#1, 'null'))"),
};
// clang-format on

}  // namespace

std::span<const Rule> comparison_rules() { return kComparisonRules; }

}  // namespace ingot::sql::dialects::singdata
