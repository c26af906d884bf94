#include "sql/dialects/date_parts.h"
#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

ExprPtr make_list(Site& site) { return call("list_value", site.args()); }

ExprPtr make_named_struct(Site& site) {
  if (site.arity() % 2 != 0) throw site.refusal("needs names and values in pairs");
  Exprs fields;
  for (size_t i = 0; i < site.arity(); i += 2)
    fields.push_back(aliased(site.arg(i + 1), site.constant_text(i, "name")));
  return call("struct_pack", fields);
}

// A field is named after its column, or else its position: col1, col2, ...
ExprPtr make_struct(Site& site) {
  Exprs fields;
  for (const auto& written : site.original().args) {
    const std::string name = written->kind == ExprKind::Name
                                 ? written->path.back()
                                 : "col" + std::to_string(fields.size() + 1);
    fields.push_back(aliased(site.arg(fields.size()), name));
  }
  return call("struct_pack", fields);
}

// FLATTEN with named arguments, or of JSON, is Snowflake's table function.
ExprPtr flatten_arrays(Site& site) {
  const bool is_nested = site.arg(0)->alias.empty() && site.type(0).name().ends_with("][]");
  return is_nested
             ? expand("CASE WHEN list_position(#1, NULL) IS NULL THEN flatten(#1) END", site.args())
             : nullptr;
}

// UNNEST gives the innermost elements.
ExprPtr flatten_fully(Site& site) {
  for (Type type = site.type(0); type.name().ends_with("[][]"); type = element_type(type))
    site.replace(0, call("flatten", {site.arg(0)}));
  return nullptr;
}

ExprPtr count_elements(Site& site) {
  const Type type = site.type(0);
  return call(is_map(type) ? "cardinality" : "len", site.args());
}

ExprPtr element_at(Site& site) {
  if (is_map(site.type(0))) return expand("(#1)[#2]", site.args());
  return expand(
      "CASE WHEN #2 = 0 THEN error('ELEMENT_AT counts from 1, or from -1 at the end') ELSE "
      "list_extract(#1, #2) END",
      site.args());
}

// A call with the element first is DuckDB's form.
ExprPtr prepend(Site& site) {
  const Type first = site.type(0);
  const Type second = site.type(1);
  if (second.is_list() && (!first.is_list() || element_type(second) == first)) return site.node();
  return null_if_any_is({site.arg(0)}, call("list_prepend", {site.arg(1), site.arg(0)}));
}

ExprPtr join_elements(Site& site) {
  const Type type = site.type(0);
  ExprPtr texts = type.is_list() ? map_elements(site.arg(0), type, as_text) : site.arg(0);
  if (site.arity() == 3)
    texts = expand("list_transform(#1, lambda _text: coalesce(_text, #2))", {texts, site.arg(2)});
  return null_if_any_is(site.args(),
                        expand("coalesce(array_to_string(#1, #2), '')", {texts, site.arg(1)}));
}

// The fields are named 0, 1, ...
ExprPtr zip_arrays(Site& site) {
  Exprs fields;
  for (int64_t i = 0; i < std::ssize(site.args()); ++i)
    fields.push_back(aliased(expand("_e[#1]", {integer(i + 1)}), std::to_string(i)));
  return null_if_any_is(site.args(),
                        expand("list_transform(#1, lambda _e: #2)",
                               {call("list_zip", site.args()), call("struct_pack", fields)}));
}

ExprPtr slice_array(Site& site) {
  return expand(
      "CASE WHEN #2 = 0 THEN error('SLICE counts from 1, or from -1 at the end') "
      "WHEN #3 < 0 THEN error('SLICE needs a length that is not negative') "
      "ELSE list_slice(list_slice(#1, #2, CASE WHEN #2 < -len(#1) THEN 0 ELSE len(#1) END), 1, #3) "
      "END",
      {site.arg(0), site.arg(1), site.arity() == 3 ? site.arg(2) : call("len", {site.arg(0)})});
}

// Each time is counted from the start, or a month's last day would drift after a short month.
constexpr std::string_view kTimeSequence =
    "invoke(lambda _from, _to, _step: list_filter(list_transform(generate_series(0, "
    "len(generate_series(_from, _to, _step))), lambda _i: _from + _step * _i), "
    "lambda _t: _step <> to_days(0) AND _t BETWEEN least(_from, _to) AND greatest(_from, _to)), "
    "#1, #2, #3)";

ExprPtr make_sequence(Site& site) {
  const Type first = site.type(0);
  const Type last = site.type(1);
  const Type type = first.is_null() || last.widens(first) ? last : first;
  const bool is_time = type.is_date() || type.is_timestamp();
  if (!type.is_known()) return site.placeholder();
  if (!is_time && !type.is_integer()) throw site.refusal("needs integers, dates or timestamps");
  if (type.is_date() && site.arity() == 3 && !is_whole_days(*site.original().args[2]))
    throw site.refusal("needs a step of whole days or months between dates");
  const Type bound = type.is_date() ? Type("TIMESTAMP") : type;
  Exprs args{cast(site.arg(0), bound), cast(site.arg(1), bound)};
  const ExprPtr direction = expand("CASE WHEN #1 <= #2 THEN 1 ELSE -1 END", args);
  const ExprPtr usual_step = is_time ? call("to_days", {direction}) : direction;
  args.push_back(site.arity() == 3 ? site.arg(2) : usual_step);
  return expand(
      "invoke(lambda _s: CASE WHEN len(_s) = 0 THEN error('SEQUENCE needs a step that leads from "
      "its start to its end') ELSE _s END, #1)",
      {cast(expand(is_time ? kTimeSequence : "generate_series(#1, #2, #3)", args),
            Type(type.name() + "[]"))});
}

// clang-format off
constexpr Rule kArrayRules[] = {
    handled("array", kAnyArity, make_list),
    handled("named_struct", kAnyArity, make_named_struct),
    handled("struct", kAnyArity, make_struct),
    handled("flatten", 1, flatten_arrays),
    handled(kUnnested, 1, flatten_fully),
    handled("size cardinality array_size", 1, count_elements),
    handled("element_at try_element_at", 2, element_at),
    handled("array_prepend", 2, prepend),
    typed("array_join", "*t|t", join_elements),
    {"array_append", 2, "CASE WHEN #1 IS NOT NULL THEN list_append(#1, #2) END"},
    {"array_position", 2, "CASE WHEN #1 IS NOT NULL AND #2 IS NOT NULL THEN coalesce(list_position(#1, #2), 0) END"},
    // These keep the first of equal elements in its place, and NULL is an element.
    {"array_distinct", 1, "list_filter(#1, lambda _v, _i: list_position(#1, _v) = _i)"},
    {"array_intersect", 2, "CASE WHEN #2 IS NOT NULL THEN list_filter(#1, lambda _v, _i: list_position(#1, _v) = _i AND list_position(#2, _v) > 0) END"},
    {"array_except", 2, "invoke(lambda _a, _b: CASE WHEN _b IS NOT NULL THEN list_filter(_a, lambda _v, _i: list_position(_a, _v) = _i "
                        "AND list_position(_b, _v) IS NULL) END, #1, #2)"},
    {"array_union", 2, "invoke(lambda _a: list_filter(_a, lambda _v, _i: list_position(_a, _v) = _i), #1 || #2)"},
    {"array_compact", 1, "list_filter(#1, lambda _v: _v IS NOT NULL)"},
    {"array_remove", 2, "invoke(lambda _a, _b: CASE WHEN _b IS NOT NULL THEN list_filter(_a, lambda _v: _v IS DISTINCT FROM _b) END, #1, #2)"},
    {"array_repeat", 2, "repeat([#1], #2::BIGINT)"},
    {"arrays_overlap", 2, "CASE WHEN list_has_any(#1, #2) THEN true WHEN len(#1) * len(#2) = 0 OR list_count(#1) + list_count(#2) = len(#1) + len(#2) THEN false END"},
    typed("arrays_zip", "*+", zip_arrays),
    typed("slice", "**|*", slice_array),
    typed("sequence", "**|*", make_sequence),
    {"array_sort_reverse", 1, "list_sort(#1, 'DESC', 'NULLS LAST')"},
    {"array_max", 1, "list_max(#1)"},
    {"array_min", 1, "list_min(#1)"},
    {"sort_array", 1, "list_sort(#1, 'ASC', 'NULLS FIRST')"},
    {"sort_array", 2, "list_sort(#1, CASE WHEN #2 THEN 'ASC' ELSE 'DESC' END, 'NULLS FIRST')"},
    {"explode", 1, "unnest(#1)"},
    when(&Type::is_list, "reverse", 1, "list_reverse(#1)"),
};
// clang-format on

}  // namespace

std::span<const Rule> array_rules() { return kArrayRules; }

}  // namespace ingot::sql::dialects::singdata
