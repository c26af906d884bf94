#include "base/ranges.h"
#include "sql/dialects/handlers.h"
#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"

// Where values are compared, or one of them is chosen, they first take a common type.
namespace ingot::sql::dialects::snowflake {
namespace {

using Places = std::vector<size_t>;

enum class Use { Compared, Chosen };

Places places_from(const Site& site, size_t first, size_t step = 1) {
  Places places;
  for (size_t i = first; i < site.arity(); i += step) places.push_back(i);
  return places;
}

/// A summary of the types among several values.
struct Mixture {
  bool has_unknown = false;
  bool has_text = false;
  bool has_variant = false;
  /// The type that text and variants are converted to.
  Type dominant;

  void add(const Type& type) {
    has_unknown = has_unknown || !type.is_known();
    has_text = has_text || type.is_text();
    has_variant = has_variant || type.is_json();
    if (rank(type) > rank(dominant)) dominant = type;
  }

  static int rank(const Type& type) {
    if (!type.is_known() || type.is_null() || type.is_text() || type.is_json()) return 0;
    if (type.name() == "BOOLEAN") return 100;
    if (type.is_float() || is_instant(type)) return 99;
    return type.is_timestamp() ? 2 : 1 + type.digits().value_or(Digits()).scale;
  }
};

Mixture mixture_of(Site& site, const Places& places) {
  Mixture mixture;
  for (const size_t place : places) mixture.add(site.type(place));
  return mixture;
}

// Text is read to five decimal places, or to the scale of the other numbers if that is larger.
Type type_for_text(const Type& number, Use use) {
  if (number.is_float()) return Type("DOUBLE");
  const int scale = std::max(number.digits().value_or(Digits()).scale, 5);
  return Type::decimal({use == Use::Chosen && scale == 5 ? 18 : 38, scale});
}

ExprPtr beside_scalar(const Operand& from, const Type& dominant, Use use) {
  if (from.type.is_number() && dominant.name() == "BOOLEAN") return converted(from, dominant);
  if (!from.type.is_text() && !from.type.is_json()) return from.value;
  if (!dominant.is_known()) return as_text(from);
  if (dominant.is_number())
    return from.type.is_text() ? text_as_number(from, type_for_text(dominant, use))
                               : converted(from, type_for_text(dominant, use));
  const bool is_snowflakes =
      is_day_or_timestamp(dominant) || is_one_of(dominant.name(), "TIME BOOLEAN BLOB");
  return is_snowflakes ? converted(from, dominant) : as_text(from);
}

ExprPtr in_common_type(const Operand& from, const Mixture& mixture, Use use) {
  const Type& dominant = mixture.dominant;
  if (from.type.is_null()) return from.value;
  if (mixture.has_variant && use == Use::Compared && dominant.digits())
    return call("_variant_number_key", {as_variant(from)});
  const bool fits_variant =
      dominant.is_nested() ||
      (use == Use::Chosen && (dominant.is_number() || dominant.name() == "BOOLEAN"));
  if (!mixture.has_variant || mixture.has_text || (dominant.is_known() && !fits_variant))
    return beside_scalar(from, dominant, use);
  return use == Use::Compared ? call("_variant_key", {as_variant(from)}) : as_variant(from);
}

/// Converts the arguments at `places` to a common type. Returns false if a type is still unknown.
bool unify_types(Site& site, const Places& places, Use use) {
  const Mixture mixture = mixture_of(site, places);
  if (mixture.has_unknown) return false;
  for (const size_t place : places) {
    const Operand from = operand(site, place);
    if (const ExprPtr value = in_common_type(from, mixture, use); value != from.value)
      site.replace(place, value);
  }
  return true;
}

/// The indexes of the arguments among which the result is chosen.
Places result_places(const Site& site) {
  if (site.original().kind != ExprKind::Case)
    return places_from(site, is_call(site.original(), "iff nvl2") ? 1 : 0);
  return concatenated(places_from(site, 1, 2), {site.arity() - 1});
}

// Values of one family have a common type in DuckDB, which a list of them takes.
std::string family_of(const Type& type) {
  return type.digits()    ? "exact"
         : type.is_list() ? "list"
                          : type.name().substr(0, type.name().find('('));
}

}  // namespace

ExprPtr compare(Site& site) {
  const auto is_row = [](const ExprPtr& value) { return is_call(*value, "row"); };
  if (std::ranges::any_of(site.original().args, is_row)) return nullptr;
  if (unify_types(site, places_from(site, 0), Use::Compared) || !site.is_guessing()) return nullptr;
  for (size_t i = 0; i < site.arity(); ++i)
    site.replace(i, cast(aliased(site.arg(i), ""), Type("VARCHAR")));
  return nullptr;
}

ExprPtr choose(Site& site) {
  if (site.arity() == 0) return nullptr;
  const bool is_known = unify_types(site, result_places(site), Use::Chosen);
  return !is_known && site.is_guessing() && !is_call(site.original(), kUnifiedColumn)
             ? site.placeholder()
             : nullptr;
}

ExprPtr choose_extreme(Site& site) {
  const std::string name = lower(site.original().text);
  const std::string function = name.starts_with("least") ? "least" : "greatest";
  if (!site.may_hold_json() || !mixture_of(site, places_from(site, 0)).has_variant)
    return name == function ? null_if_any_null(site) : call(function, site.args());
  const Exprs keyed = mapped(site.args(), [](const ExprPtr& value) {
    return expand(
        "CASE WHEN #1 IS NOT NULL THEN {'key': _variant_key(#1::JSON), 'value': #1::JSON} END",
        {value});
  });
  const ExprPtr extreme = expand("struct_extract(#1, 'value')", {call(function, keyed)});
  return name == function ? case_when({any_of(mapped(site.args(), is_null)), null(), extreme})
                          : extreme;
}

ExprPtr decode_cases(Site& site) {
  Places searched = concatenated({0}, places_from(site, 1, 2));
  Places results = places_from(site, 2, 2);
  if (site.arity() % 2 == 0) {
    results.push_back(searched.back());
    searched.pop_back();
  }
  const bool knows_searched = unify_types(site, searched, Use::Compared);
  if ((!unify_types(site, results, Use::Chosen) || !knows_searched) && site.is_guessing())
    return site.placeholder();
  Exprs branches;
  for (size_t i = 1; i < searched.size(); ++i)
    append(branches, {same(site.arg(0), site.arg(searched[i])), site.arg(results[i - 1])});
  return case_when(
      concatenated(branches, {site.arity() % 2 == 0 ? site.arg(results.back()) : null()}));
}

ExprPtr null_if_equal(Site& site) {
  const ExprPtr value = operand(site, 0).value;
  if (!unify_types(site, {0, 1}, Use::Compared) && site.is_guessing()) return site.placeholder();
  return site.arg(0) == value ? site.node()
                              : case_when({equal(site.arg(0), site.arg(1)), null(), value});
}

// [1, 'a'] is an array of variants. DuckDB's list would give its elements one type.
ExprPtr list_or_array(Site& site) {
  std::set<std::string> families;
  for (size_t i = 0; i < site.arity(); ++i) {
    if (!site.type(i).is_known()) return site.is_guessing() ? construct_array(site) : nullptr;
    if (!site.type(i).is_null()) families.insert(family_of(site.type(i)));
  }
  const bool are_numbers = families == std::set<std::string>{"exact", "DOUBLE"};
  return families.size() > 1 && !are_numbers ? construct_array(site) : nullptr;
}

// DuckDB would cast the default of LAG and LEAD to the type of the value, and so round it.
ExprPtr offset_value(Site& site) {
  if (site.arity() < 3 || !unify_types(site, {0, 2}, Use::Chosen)) return site.node();
  const Type type = site.type(0);
  const Type fallback = site.type(2);
  if (type.is_known() && Mixture::rank(fallback) > Mixture::rank(type) && !type.is_text() &&
      !type.is_json())
    site.replace(0, case_when({boolean(true), site.arg(0), site.arg(2)}));
  return site.node();
}

ExprPtr sort_key(Site& site) {
  if (site.type(0).is_json()) site.replace(0, call("_variant_key", {operand(site, 0).value}));
  return nullptr;
}

ExprPtr group_key(Site& site) {
  if (site.type(0).is_json()) site.replace(0, call("_variant_by_value", {operand(site, 0).value}));
  return nullptr;
}

// Equal numbers have one hash whatever their types, so each is first made a BIGINT: itself if it
// is one, and otherwise a hash of its digits.
ExprPtr hash_by_value(Site& site) {
  for (size_t i = 0; i < site.arity(); ++i) {
    const Operand from = operand(site, i);
    if (from.type.is_json()) site.replace(i, call("_variant_by_value", {from.value}));
    if (!from.type.is_number() || from.type.name() == "BIGINT") continue;
    site.replace(i,
                 expand("coalesce(CASE WHEN #1 = trunc(#1) THEN TRY_CAST(#1 AS BIGINT) END, "
                        "CASE WHEN #1 IS NOT NULL THEN (hash(_variant_key(#2)) >> 1)::BIGINT END)",
                        {from.value, as_variant(from)}));
  }
  return hash_values(site);
}

}  // namespace ingot::sql::dialects::snowflake
