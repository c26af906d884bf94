#include "plan/mergeable.h"

#include "base/ranges.h"
#include "duck/functions/exact_sums.h"
#include "sql/build.h"
#include "sql/print.h"

namespace ingot::plan {
namespace {

bool is_never_null(const ExprPtr& value) {
  if (value->kind != sql::ExprKind::Case)
    return value->kind == sql::ExprKind::Literal && value->text != "NULL";
  for (size_t i = 1; i < value->args.size(); i += 2) {
    if (!is_never_null(value->args[i])) return false;
  }
  return is_never_null(value->args.back());
}

bool has_array(const Type& type) { return contains(replace_all(type.name(), "[]", ""), '['); }

/// Collects the distinct counts, sums and extremes from which a list of aggregates can be computed.
class StateBuilder {
 public:
  StateBuilder(ColumnTypes& types, FloatSums float_sums) : types_(types), float_sums_(float_sums) {
    keep(sql::call("count_star"), Type("BIGINT"));
  }

  Assignments calls;

  /// Adds the state that `call` needs, and returns its value in terms of that state. Null if the
  /// call cannot be merged.
  ExprPtr result_of(const ExprPtr& call, const Type& type) {
    if (sql::is_call(*call, "min max bool_and bool_or") && call->args.size() == 1) {
      // Merging uses < and CASE. But MIN orders TIMETZ differently from <, and CASE takes no
      // fixed-size array.
      if (type.name() == "TIME WITH TIME ZONE" || has_array(type)) return nullptr;
      return keep(variant(call, sql::is_call(*call, "min bool_and") ? "min" : "max"), type);
    }
    if (as_quantile(*call)) return keep(call, type);
    if (sql::is_call(*call, "count count_star")) return keep(variant(call, "count"), type);
    if (sql::is_call(*call, "count_if countif") && !call->distinct)
      return sum(sql::with_args(call, {sql::cast(call->args[0], Type("INTEGER"))}), type);
    if (sql::is_call(*call, "sum") && type.digits()) return sum(call, type);
    if (sql::is_call(*call, "avg mean") && !types_.at(call->args.at(0)->id).is_float()) {
      return exact_average(
          types_.at(call->args[0]->id), [&](const Type& total) { return sum(call, total); },
          [&] { return count(call); });
    }
    return type.is_float() && float_sums_ == FloatSums::Exact ? of_floats(call) : nullptr;
  }

 private:
  static ExprPtr variant(const ExprPtr& call, const std::string& function) {
    const bool is_distinct = call->distinct && !is_one_of(function, "min max");
    const bool counts_rows =
        function == "count" && !is_distinct && (call->args.empty() || is_never_null(call->args[0]));
    return sql::share(sql::Expr{.kind = sql::ExprKind::Call,
                                .text = counts_rows ? "count_star" : function,
                                .args = counts_rows ? Exprs() : call->args,
                                .distinct = is_distinct,
                                .filter = call->filter});
  }

  ExprPtr keep(const ExprPtr& call, const Type& type) {
    const auto [known, is_new] = columns_.try_emplace(sql::to_sql(call), new_column());
    if (is_new) calls.emplace_back(known->second, call);
    types_[known->second] = type;
    return sql::column(known->second);
  }

  ExprPtr count(const ExprPtr& call) { return keep(variant(call, "count"), Type("BIGINT")); }

  // The sum of no values is NULL, so a count is kept too, to tell that case from zero.
  static ExprPtr unless_empty(const ExprPtr& count, const ExprPtr& total) {
    return sql::case_when({sql::infix(count, ">", sql::integer(0)), total, sql::null()});
  }

  ExprPtr sum(const ExprPtr& call, const Type& type) {
    const ExprPtr values = count(call);
    return unless_empty(values, keep(variant(call, "sum"), type));
  }

  ExprPtr of_floats(const ExprPtr& written) {
    constexpr std::string_view kSums = "sum fsum kahan_sum sumkahan";
    constexpr std::string_view kAverages = "avg mean favg";
    constexpr std::string_view kSpreads = "variance var_samp var_pop stddev stddev_samp stddev_pop";
    if (!sql::is_call(*written, kSums) && !sql::is_call(*written, kAverages) &&
        !sql::is_call(*written, kSpreads))
      return nullptr;
    const ExprPtr value = sql::cast(written->args.at(0), Type("DOUBLE"));
    const ExprPtr values = count(sql::with_args(written, {value}));
    const ExprPtr call = sql::with_args(written, {value, sql::integer(1)});
    const ExprPtr sum = keep(variant(call, duck::kExactSum), Type("BLOB"));
    ExprPtr total = unless_empty(values, sql::call(duck::kExactTotal, {sum}));
    if (sql::is_call(*call, kSums)) return total;
    if (sql::is_call(*call, kAverages)) return sql::infix(total, "/", values);
    const ExprPtr variance = sql::call(
        duck::kExactVariance,
        {sum, keep(variant(call, duck::kExactSquares), Type("BLOB")), values,
         sql::is_call(*call, "var_pop stddev_pop") ? values
                                                   : sql::infix(values, "-", sql::integer(1))});
    return sql::is_call(*call, "stddev stddev_samp stddev_pop") ? sql::call("sqrt", {variance})
                                                                : variance;
  }

  ColumnTypes& types_;
  FloatSums float_sums_;
  std::map<std::string, ColumnId> columns_;
};

}  // namespace

StateKind state_kind(const sql::Expr& call) {
  if (sql::is_call(call, "count count_star sum")) return StateKind::Total;
  if (call.text == duck::kExactSum || call.text == duck::kExactSquares) return StateKind::ExactSum;
  return sql::is_call(call, "min max") ? StateKind::Extreme : StateKind::Quantile;
}

bool is_holistic(const ExprPtr& call) {
  return call->distinct || state_kind(*call) == StateKind::Quantile;
}

ExprPtr merged_exact_sum(const ExprPtr& stored, const ExprPtr& more) {
  return sql::call(duck::kExactAdd, {stored, more});
}

// WITHIN GROUP gives the call an order in place of its first argument.
std::optional<Quantile> as_quantile(const sql::Expr& call) {
  constexpr size_t kMostDigits = 15;
  if (call.distinct || call.args.empty()) return std::nullopt;
  if (sql::is_call(call, "min max median") && call.args.size() == 1 && call.order.empty()) {
    if (sql::is_call(call, "median")) return Quantile{1, 2, false, true};
    return Quantile{sql::is_call(call, "max") ? 1 : 0};
  }
  if (!sql::is_call(call, "quantile quantile_disc quantile_cont") ||
      call.args.size() + call.order.size() != 2)
    return std::nullopt;
  const sql::Expr& fraction = *call.args.back();
  const auto digits = parse_integer(replace_all(fraction.text, ".", ""));
  if (fraction.kind != sql::ExprKind::Literal || !digits || *digits < 0 ||
      fraction.text.size() > kMostDigits)
    return std::nullopt;
  Quantile quantile{*digits, 1,
                    !call.order.empty() && call.order[0].direction == sql::Direction::Descending,
                    sql::is_call(call, "quantile_cont")};
  for (size_t i = std::min(fraction.text.find('.'), kMostDigits) + 1; i < fraction.text.size(); ++i)
    quantile.denominator *= 10;
  // DuckDB marks a descending order by negating the fraction, which zero does not survive.
  return quantile.is_descending && *digits == 0 ? std::nullopt : std::optional(quantile);
}

// Divides the sum by the count as integers, which rounds only once.
ExprPtr exact_average(const Type& argument, const std::function<ExprPtr(const Type&)>& sum_as,
                      const std::function<ExprPtr()>& count) {
  const auto digits = argument.digits();
  if (!digits || digits->scale > 9 || argument.name() == "UHUGEINT") return nullptr;
  const ExprPtr unit = sql::literal("1" + std::string(digits->scale, '0'));
  const Type whole("HUGEINT");
  const ExprPtr total = sum_as(argument.is_integer() ? whole : Type::decimal({38, digits->scale}));
  if (digits->scale == 0) return sql::infix(sql::cast(total, whole), "/", count());
  return sql::infix(sql::cast(sql::infix(total, "*", unit), whole), "/",
                    sql::infix(sql::cast(count(), whole), "*", unit));
}

std::optional<MergeableAggregate> as_mergeable(const Plan& aggregate, ColumnTypes& types,
                                               FloatSums float_sums) {
  const Aggregate& op = *aggregate.as<Aggregate>();
  const Columns own = own_columns(aggregate);
  StateBuilder state(types, float_sums);
  Assignments results;
  for (size_t i = 0; i < own.size(); ++i) {
    const ExprPtr result = state.result_of(op.calls[i], types.at(own[i]));
    if (!result) return std::nullopt;
    results.emplace_back(own[i], result);
  }
  return MergeableAggregate{plan::aggregate(aggregate.input(), op.keys, state.calls), results};
}

}  // namespace ingot::plan
