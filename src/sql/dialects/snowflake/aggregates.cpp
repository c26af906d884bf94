#include "base/ranges.h"
#include "sql/dialects/handlers.h"
#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"

namespace ingot::sql::dialects::snowflake {

ExprPtr extreme_value(Site& site) {
  if (!site.may_hold_json() || !site.type(0).is_json() || site.arity() > 1) return site.node();
  return site.renamed("arg_" + lower(site.original().text),
                      {site.arg(0), call("_variant_key", {site.arg(0)})});
}

ExprPtr value_at_extreme(Site& site) {
  const bool is_max = is_call(site.original(), "max_by");
  if (site.may_hold_json() && site.type(1).is_json())
    site.replace(1, call("_variant_key", {site.arg(1)}));
  if (site.arity() == 2) return site.renamed(is_max ? "arg_max_null" : "arg_min_null", site.args());
  // DuckDB's own form for several rows would skip those whose value is NULL.
  const ExprPtr rows = site.renamed(is_max ? "arg_max" : "arg_min",
                                    {call("list_value", {site.arg(0)}), site.arg(1), site.arg(2)});
  return call("flatten", {rows});
}

ExprPtr collect_array(Site& site) {
  const bool is_ordered_set = site.original().distinct && site.original().order.size() == 1;
  if (!is_ordered_set || !site.may_hold_json() || !site.type(0).is_json())
    return collect_non_null(site);
  // With DISTINCT, DuckDB can order variants only as text.
  const ExprPtr ascends = boolean(site.original().order[0].direction == Direction::Ascending);
  return expand("_variant_values(_array_sort(_array_distinct(#1), #2, NOT #2))",
                {as_variant({collect_non_null(site), Type("JSON[]")}), ascends});
}

ExprPtr collect_object(Site& site) {
  return object_of(
      site.renamed("string_agg", {member_text(site.arg(0), site.arg(1)), string(",")}));
}

// With nothing to join, LISTAGG gives an empty string.
ExprPtr collect_text(Site& site) {
  const Operand from = operand(site, 0);
  const ExprPtr separator = site.arity() > 1 ? site.arg(1) : string("");
  const ExprPtr text = as_text(from);
  const bool is_plain = text->kind == ExprKind::Cast && text->args[0] == from.value;
  if (is_plain || text == from.value)
    return expand("coalesce(#1, '')", {site.renamed("string_agg", {from.value, separator})});
  if (!site.original().distinct || site.original().order.empty())
    return expand("coalesce(#1, '')", {site.renamed("string_agg", {text, separator})});
  // With DISTINCT the order is that of the argument, which must not be text yet.
  const ExprPtr values =
      from.type.is_json() ? collect_array(site) : site.renamed("list", {from.value});
  const ExprPtr parameter = name("_listed");
  const ExprPtr each =
      share(Expr{ExprKind::Lambda, {}, {as_text({parameter, from.type})}, parameter->path});
  return expand("coalesce(array_to_string(list_transform(#1, #2), #3), '')",
                {values, each, separator});
}

// Counts exactly: DuckDB's estimate is often a tenth off, where Snowflake's is within two percent.
ExprPtr count_distinct(Site& site) {
  const ExprPtr several = count_together(site);
  Expr count = several ? *several : *site.renamed("count", site.args());
  count.distinct = true;
  return share(std::move(count));
}

// DuckDB divides by a variance of zero and gives NaN, where Snowflake gives NULL.
ExprPtr null_if_undefined(Site& site) { return call("_null_for_nan", {aliased(site.node(), "")}); }

ExprPtr exactly_one(Site& site) {
  return infix(site.renamed("sum", {cast(site.arg(0), Type("INTEGER"))}), "=", integer(1));
}

// A sum does not depend on the order of the rows.
ExprPtr hash_rows(Site& site) {
  site.warn("HASH_AGG gives different numbers than in the warehouse");
  const Exprs keys =
      mapped(site.args(), [](const ExprPtr& value) { return call("_variant_key", {value}); });
  const ExprPtr total = site.renamed("sum", {cast(call("hash", keys), Type("HUGEINT"))});
  return expand("(hash(coalesce(#1, 0))::HUGEINT - 9223372036854775808)::BIGINT", {total});
}

// Counts exactly. Equal counts are in the order of their values.
ExprPtr most_frequent(Site& site) {
  const ExprPtr counts = site.renamed("histogram", {cast(site.arg(0), Type("VARCHAR"))});
  return expand(
      "coalesce(to_json(list_transform(list_sort(list_transform(map_entries(#1), lambda _e: {'n': "
      "-_e['value']::BIGINT, "
      "'k': _variant_key(_e['key']), 'v': _e['key']}))[:#2], lambda _e: json_array(_e['v']::JSON, "
      "-_e['n']))), '[]')",
      {counts, site.arity() > 1 ? site.arg(1) : integer(1)});
}

ExprPtr unite_arrays(Site& site) {
  const ExprPtr arrays = site.renamed(
      "string_agg", {expand("nullif(#1::VARCHAR, 'null')", {site.arg(0)}), string(",")});
  return expand("_array_union('[' || coalesce(#1, '') || ']')", {arrays});
}

// sql/dialects/snowflake/event_windows.h has rewritten every call that has its window.
ExprPtr count_events(Site& site) {
  throw site.refusal("needs OVER with an ORDER BY, in a select list or QUALIFY");
}

}  // namespace ingot::sql::dialects::snowflake
