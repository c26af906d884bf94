#include "sql/dialects/handlers.h"
#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

// The last argument says whether NULLs are skipped. Without OVER, FIRST_VALUE is FIRST.
ExprPtr pick_value(Site& site) {
  const Expr& written = site.original();
  Exprs args = site.args();
  const bool has_flag = args.size() == (is_call(written, "nth_value") ? 3 : 2);
  const std::string flag = has_flag ? written.args.back()->text : "false";
  if (!is_one_of(flag, "true false"))
    throw site.refusal("needs TRUE or FALSE as its last argument");
  if (has_flag) args.pop_back();
  const std::string name = lower(written.text);
  ExprPtr plain = site.renamed(written.window ? name : replace_all(name, "_value", ""), args);
  if (same_name(flag, "false")) return plain;
  if (!plain->window) return with_filter(plain, is_not_null(site.arg(0)));
  WindowSpec window = *plain->window;
  window.ignore_nulls = true;
  return over(plain, std::move(window));
}

// DuckDB would cut the midpoint of two decimals to their scale.
ExprPtr interpolate_as_double(Site& site) {
  const Type type = site.type(0);
  if (type.is_decimal() || type.name() == "FLOAT" || type.is_json())
    site.replace(0, cast(type.is_json() ? unquoted(site.arg(0)) : site.arg(0), Type("DOUBLE")));
  return nullptr;
}

ExprPtr count_true(Site& site) { return call("coalesce", {aliased(site.node(), ""), integer(0)}); }

// Counts exactly, because DuckDB's estimate is often off by a fifth.
ExprPtr count_exactly(Site& site) {
  Expr count = *site.renamed("count", {site.arg(0)});
  count.distinct = true;
  return share(std::move(count));
}

ExprPtr correlate(Site& site) { return expand("nullif(#1, 'NaN'::DOUBLE)", {site.node()}); }

// Both the values and their counts are text.
ExprPtr count_by_value(Site& site) {
  return cast(site.renamed("histogram", {text_argument(site, 0)}), Type("MAP(VARCHAR, VARCHAR)"));
}

ExprPtr most_frequent(Site& site) {
  return expand(
      "list_transform(list_sort(list_transform(map_entries(#1), lambda _e: {'n': "
      "-_e['value']::BIGINT, 'v': _e['key']}))[:#2], lambda _e: {'value': _e['v'], 'count': "
      "-_e['n']})",
      {site.renamed("histogram", {site.arg(0)}), site.arg(1)});
}

ExprPtr sum_or_zero(Site& site) {
  const Type type = site.type(0);
  const ExprPtr sum = site.renamed("sum", site.args());
  const auto digits = type.digits();
  const Type result = !digits ? Type("DOUBLE")
                      : type.is_integer()
                          ? Type("BIGINT")
                          : Type::decimal({std::min(digits->precision + 10, 38), digits->scale});
  return cast(call("coalesce", {sum, integer(0)}), result);
}

// DISTINCT applies to whole arrays. A set is sorted, so that it does not depend on the rows' order.
ExprPtr collect_elements(Site& site) {
  const ExprPtr all = expand("coalesce(flatten(#1), [])", {site.renamed("list", {site.arg(0)})});
  const ExprPtr kept = expand(is_call(site.original(), "collect_set_on_array")
                                  ? "list_sort(list_distinct(#1))"
                                  : "list_filter(#1, lambda _v: _v IS NOT NULL)",
                              {all});
  return site.arity() == 1 ? kept
                           : expand("list_slice(#1, 1, greatest(#2, 0))", {kept, site.arg(1)});
}

// A row without a key is skipped.
ExprPtr collect_map(Site& site) {
  const ExprPtr entries = site.renamed("list", {expand("{'key': #1, 'value': #2}", site.args())});
  return map_of_first_entries(
      expand("coalesce(#1, [])", {with_filter(entries, is_not_null(site.arg(0)))}));
}

ExprPtr collect_json(Site& site) {
  const size_t last = site.arity() - 1;
  const Type type = site.type(last);
  site.replace(last, ready_for_json(site.arg(last), type));
  return expand("to_json(#1)::VARCHAR",
                {last == 0 ? site.renamed("list", site.args()) : collect_map(site)});
}

// clang-format off
constexpr Rule kAggregateRules[] = {
    handled("count", kAnyArity, count_together),
    handled("count_if", 1, count_true),
    typed("approx_count_distinct", "*|*", count_exactly),
    typed("approx_top_k", "**|*", most_frequent),
    handled("histogram", 1, count_by_value),
    typed("sum", "n", narrow_sum),
    typed("avg", "n", average),
    native("stddev stddev_pop stddev_samp var_pop var_samp variance", "n"),
    typed("std", "n", "stddev(#1)"),
    typed("corr", "nn", correlate),
    typed("median quantile_cont percentile", "*+", interpolate_as_double),
    {"percentile", 2, "quantile_cont(#1, #2)"},
    // DuckDB's MAX_BY would skip a row whose value is NULL.
    {"max_by", 2, "arg_max_null(#1, #2)"},
    {"min_by", 2, "arg_min_null(#1, #2)"},
    typed("first last first_value last_value", "*|*", pick_value),
    typed("nth_value", "**|*", pick_value),
    handled("collect_list collect_set array_agg", 1, collect_non_null),
    native("group_concat", "t|*"),
    typed("wm_concat", "*t", "string_agg(#2, #1)"),
    typed("sum0", "n", sum_or_zero),
    typed("collect_list_on_array", "*|*", collect_elements),
    typed("collect_set_on_array", "*", collect_elements),
    typed("map_agg", "**", collect_map),
    typed("json_array_agg", "*", collect_json),
    typed("json_object_agg", "t*", collect_json),
};
// clang-format on

}  // namespace

std::span<const Rule> aggregate_rules() { return kAggregateRules; }

}  // namespace ingot::sql::dialects::singdata
