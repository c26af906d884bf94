#include "sql/functions.h"

#include <algorithm>

#include "sql/build.h"
#include "sql/rewrite.h"

namespace ingot::sql {
namespace {

constexpr std::string_view kOrderSensitive =
    "any_value arbitrary first last list array_agg string_agg group_concat listagg mode arg_max "
    "arg_max_null arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin max_by "
    "min_by approx_top_k approx_quantile reservoir_quantile lttb variant_group_object";

constexpr std::string_view kOtherAggregates =
    "count count_star sum min max avg approx_count_distinct bit_and bit_or bit_xor bitstring_agg "
    "bool_and bool_or corr count_if countif covar_pop covar_samp entropy favg fsum histogram "
    "histogram_exact kahan_sum kurtosis kurtosis_pop mad mean median product quantile "
    "quantile_cont quantile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope "
    "regr_sxx regr_sxy regr_syy sem skewness stddev stddev_pop stddev_samp sum_no_overflow "
    "sumkahan var_pop var_samp variance combine_aggr decimal_average _exact_sum _exact_squares";

constexpr std::string_view kAggregateMacros =
    "geomean geometric_mean wavg weighted_avg json_group_array json_group_object "
    "json_group_structure variant_group_array";

constexpr std::string_view kVolatile =
    "random uuid uuidv4 uuidv7 gen_random_uuid nextval setval currval setseed write_log sleep_ms "
    "stats "
    "_volatile_python _next_number _cancel_activity _cancel_session "
    "current_transaction_id current_query_id current_connection_id current_query txid_current "
    "current_setting getvariable getenv current_database current_schema current_schemas "
    "in_search_path ago vector_type";

constexpr std::string_view kInstants =
    "now current_timestamp get_current_timestamp transaction_timestamp";
constexpr std::string_view kDates = "current_date today";
constexpr std::string_view kLocalTimestamps = "localtimestamp current_localtimestamp";
constexpr std::string_view kTimes = "current_time get_current_time";
constexpr std::string_view kLocalTimes = "localtime current_localtime";

}  // namespace

bool is_aggregate(const Expr& expr) {
  return !expr.window && (is_call(expr, kOtherAggregates) || is_call(expr, kOrderSensitive) ||
                          is_call(expr, kAggregateMacros));
}

bool is_window(const Expr& expr) { return expr.window != nullptr; }

bool is_columns(const Expr& expr) { return is_call(expr, "columns"); }

bool is_subquery(const Expr& expr) {
  return expr.kind == ExprKind::Scalar || expr.kind == ExprKind::Exists ||
         expr.kind == ExprKind::Any;
}

bool is_unnest(const Expr& expr) {
  return is_call(expr, "unnest unlist generate_subscripts regexp_split_to_table");
}

std::string why_volatile(const Expr& call) {
  return is_call(call, "_volatile_python") ? "it calls a Python function that is not IMMUTABLE"
                                           : "it calls " + call.text + "(), which is volatile";
}

bool is_volatile(const Expr& expr) {
  // With one argument, age() counts from today, and bitstring_agg() depends on DuckDB's statistics.
  return is_call(expr, kVolatile) || (is_call(expr, "age bitstring_agg") && expr.args.size() == 1);
}

bool is_clock(const Expr& expr) {
  return expr.args.empty() &&
         (is_call(expr, kInstants) || is_call(expr, kDates) || is_call(expr, kLocalTimestamps) ||
          is_call(expr, kTimes) || is_call(expr, kLocalTimes));
}

ExprPtr clock_at(const Expr& clock, const ExprPtr& now) {
  if (is_call(clock, kInstants)) return now;
  if (is_call(clock, kDates)) return cast(now, Type("DATE"));
  if (is_call(clock, kTimes)) return cast(now, Type("TIMETZ"));
  const ExprPtr local = cast(now, Type("TIMESTAMP"));
  return is_call(clock, kLocalTimes) ? cast(local, Type("TIME")) : local;
}

Query with_explicit_groups(Query query) {
  const auto has_window = [](const ExprPtr& item) { return mentions(item, is_window); };
  const auto is_star = [](const ExprPtr& item) { return item->kind == ExprKind::Star; };
  if (!query.group_by_all || std::ranges::any_of(query.items, is_star)) return query;
  if (!query.qualify && std::ranges::none_of(query.items, has_window)) return query;
  query.group_by_all = false;
  Strings computed;
  const auto is_computed = [&](const Expr& node) {
    return is_aggregate(node) || is_window(node) ||
           (node.kind == ExprKind::Name && node.path.size() == 1 &&
            find_name(computed, node.path[0]));
  };
  for (size_t i = 0; i < query.items.size(); ++i) {
    const ExprPtr& item = query.items[i];
    if (mentions(item, is_computed)) {
      computed.push_back(item->alias);
    } else if (mentions(item, [](const Expr& node) { return node.kind == ExprKind::Name; })) {
      query.group_by.push_back(integer(static_cast<int64_t>(i) + 1));
    }
  }
  return query;
}

bool is_order_sensitive(const Expr& aggregate) { return is_call(aggregate, kOrderSensitive); }

}  // namespace ingot::sql
