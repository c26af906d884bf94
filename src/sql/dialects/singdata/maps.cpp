#include <array>

#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

bool are_distinct_constants(const Exprs& keys) {
  std::set<std::string> texts;
  for (const auto& key : keys) {
    if (key->kind == ExprKind::String || integer_value(*key)) texts.insert(key->text);
  }
  return keys.size() == 1 || texts.size() == keys.size();
}

// A call with two lists, of keys and of values, is DuckDB's form. Of two equal keys the later one
// counts.
ExprPtr make_map(Site& site) {
  if (site.arity() == 0 || site.type(0).is_list()) return nullptr;
  if (site.arity() % 2 != 0) throw site.refusal("needs keys and values in pairs");
  std::array<Exprs, 2> lists;
  for (size_t i = 0; i < site.arity(); ++i) lists.at(i % 2).push_back(site.arg(i));
  const Exprs args{call("list_value", lists[0]), call("list_value", lists[1])};
  if (are_distinct_constants(lists[0])) return call("map", args);
  return expand(
      "map(list_filter(#1, lambda _k, _i: list_position(#1, _k) = _i), "
      "list_transform(list_filter(#1, "
      "lambda _k, _i: list_position(#1, _k) = _i), lambda _k: #2[-list_position(list_reverse(#1), "
      "_k)]))",
      args);
}

ExprPtr concatenate_maps(Site& site) { return null_if_any_is(site.args(), site.node()); }

// As in Spark, both delimiters are regular expressions, and a pair without the second has no value.
ExprPtr split_into_map(Site& site) {
  const Exprs args{site.arg(0), site.arity() > 1 ? site.arg(1) : string(","),
                   site.arity() > 2 ? site.arg(2) : string(":")};
  return null_if_any_is(
      args, expand("map_from_entries(list_transform(string_split_regex(#1, #2), lambda _p: {'key': "
                   "string_split_regex(_p, #3)[1], 'value': CASE WHEN regexp_matches(_p, #3) THEN "
                   "regexp_replace(_p, '^(?s:.*?)(?:' || #3 || ')', '') END}))",
                   args));
}

// clang-format off
constexpr Rule kMapRules[] = {
    handled("map", kAnyArity, make_map),
    handled("map_concat", kAnyArity, concatenate_maps),
    typed("str_to_map", "t|tt", split_into_map),
    {"map_from_arrays", 2, "map(#1, #2)"},
    {"map_contains_key", 2, "map_contains(#1, #2)"},
    {"map_equal", 2, "cardinality(#1) = cardinality(#2) AND list_has_all(map_entries(#1), map_entries(#2))"},
    {"map_except", 2, "invoke(lambda _a, _b: CASE WHEN _b IS NOT NULL THEN map_from_entries(list_filter(_a, lambda _e: list_position(_b, _e) IS NULL)) END, "
                      "map_entries(#1), map_entries(#2))"},
};
// clang-format on

}  // namespace

// Sorting finds the repeated keys, because a search for each would be quadratic in a large group.
ExprPtr map_of_first_entries(const ExprPtr& entries) {
  return expand(
      "invoke(lambda _all: map_from_entries(list_select(_all, invoke(lambda _s: "
      "list_sort(list_transform(list_filter(_s, lambda _e, _i: _i = 1 OR _s[_i - 1]['k'] <> "
      "_e['k']), lambda _e: _e['i'])), "
      "list_sort(list_transform(_all, lambda _e, _i: {'k': _e['key'], 'i': _i}))))), #1)",
      {entries});
}

std::span<const Rule> map_rules() { return kMapRules; }

}  // namespace ingot::sql::dialects::singdata
