#include "refresh/inspect/verify.h"

#include "base/ranges.h"
#include "plan/passes.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "query/write/write.h"
#include "refresh/compile/evolution.h"
#include "refresh/nodes/results.h"
#include "sql/build.h"
#include "sql/dialects/rule.h"

namespace ingot::refresh {
namespace {

using plan::ColumnId;
using plan::PlanPtr;

constexpr std::string_view kCloseDoubles =
    "#1 IS NOT DISTINCT FROM #2 OR abs(#1 - #2) <= 1e-9 * least(greatest(abs(#1), abs(#2), 1), "
    "1e308)";
constexpr std::string_view kCloseFloats =
    "#1 IS NOT DISTINCT FROM #2 OR abs(#1 - #2) <= 1e-5 * least(greatest(abs(#1), abs(#2), 1), "
    "1e38)";
// Floats are sorted by a rounded value first, so that noise in one column cannot outrank a real
// difference in the next.
constexpr std::string_view kCoarse =
    "printf('%.6e', CASE WHEN abs(#1) < 1e-9 THEN 0 ELSE #1::DOUBLE END)";

/// Pairs the missing rows with the extra ones that differ only by rounding in floats.
class NearMatcher {
 public:
  NearMatcher(plan::Columns columns, plan::ColumnTypes types)
      : columns_(std::move(columns)), types_(std::move(types)) {}

  PlanPtr pairs(const PlanPtr& missing, const PlanPtr& extra) const {
    const PlanPtr left = numbered(missing);
    const PlanPtr right = plan::renamed(numbered(extra), plan::new_columns(columns_.size() + 1));
    sql::Exprs conditions;
    for (size_t i = 0; i < left->columns.size(); ++i) {
      const sql::Exprs sides{sql::column(left->columns[i]), sql::column(right->columns[i])};
      const Type type = i < columns_.size() ? types_.at(columns_[i]) : Type();
      conditions.push_back(
          type.is_float()
              ? sql::dialects::expand(type.name() == "FLOAT" ? kCloseFloats : kCloseDoubles, sides)
              : sql::same(sides[0], sides[1]));
    }
    return plan::inner_join({left, right}, conditions);
  }

 private:
  PlanPtr numbered(const PlanPtr& rows) const {
    sql::WindowSpec window;
    sql::Ordering exact;
    for (const ColumnId column : columns_) {
      if (!types_.at(column).is_float()) {
        window.partition.push_back(sql::column(column));
        continue;
      }
      window.order.push_back({sql::dialects::expand(kCoarse, {sql::column(column)})});
      exact.push_back({sql::column(column)});
    }
    append(window.order, exact);
    return plan::make(plan::Window{{}, {sql::over(sql::call("row_number"), window)}}, {rows},
                      {plan::new_column()});
  }

  plan::Columns columns_;
  plan::ColumnTypes types_;
};

int64_t count(Transaction& transaction, const PlanPtr& rows) {
  return transaction
      .run(sql::select({sql::call("count_star")}, sql::subquery(plan::to_query(rows))))
      .count();
}

std::string reason_not_to_verify(const catalog::Catalog& catalog, const catalog::Object& table,
                                 const Compiled& compiled) {
  const catalog::Progress progress = catalog.progress(table.id);
  if (compiled.is_untracked) return compiled.full_reason;
  for (const auto& [source, state] : progress.frontier) {
    if (catalog.find(source) && state.version < catalog.horizon(source).version)
      return "the rows of " + catalog.display_name(source) + " at its last refresh have expired";
  }
  const std::string reason = reason_to_reinitialize(catalog, table, compiled, progress);
  if (!reason.empty()) return "it awaits a refresh: " + reason;
  return wanted_columns(table, compiled.fields) == table.visible_fields()
             ? ""
             : "it awaits a refresh: its query now gives other columns";
}

}  // namespace

Verdict compare_rows(Transaction& transaction, const catalog::Object& table,
                     const storage::Rows& expected, Time time) {
  const delta::Change difference = unfrozen_writer(transaction, table, time).difference(expected);
  const plan::Columns columns(difference.rows->columns.begin(), difference.rows->columns.end() - 1);
  plan::ColumnTypes types;
  for (size_t i = 0; i < columns.size(); ++i)
    types[columns[i]] =
        std::ranges::find(table.columns, expected.stored_columns[i], &catalog::Column::id)->type;
  const PlanPtr consolidated = transaction.store(delta::consolidate(difference, {}));
  if (storage::row_count(consolidated) == 0) return {true};
  const PlanPtr missing = delta::added_copies({consolidated, delta::Signs::Mixed});
  const PlanPtr extra = delta::added_copies(delta::negated({consolidated}));
  const int64_t near = count(transaction, NearMatcher(columns, types).pairs(missing, extra));
  Verdict verdict{.missing_rows = count(transaction, missing) - near,
                  .extra_rows = count(transaction, extra) - near,
                  .rounded_rows = near};
  verdict.ok = verdict.missing_rows == 0 && verdict.extra_rows == 0;
  return verdict;
}

Verdict verify(Transaction& transaction, const catalog::Object& table) {
  const catalog::Progress progress = transaction.catalog().progress(table.id);
  if (table.dynamic().mode == catalog::RefreshMode::Custom)
    return {.reason = "REFRESH USING defines its rows, not a query"};
  if (!progress.data_timestamp) return {.reason = "it has not been refreshed yet"};
  if (!table.dynamic().parameters.empty() && table.definition.configs.empty())
    return {.reason = "it has not been given its parameters yet"};
  const Time time = *progress.data_timestamp;
  transaction.connection().use_time_zone(table.definition.time_zone);
  Compiled compiled;
  try {
    compiled = compile(transaction, table);
  } catch (const Error& error) {
    // A broken definition is a verdict on this table, and must not fail the whole statement.
    if (error.kind() != ErrorKind::Invalid) throw;
    return {.reason = "its definition no longer compiles: " + error.message()};
  }
  if (std::string reason = reason_not_to_verify(transaction.catalog(), table, compiled);
      !reason.empty())
    return {.reason = std::move(reason)};

  storage::Rows expected = query::as_rows(query_at(transaction, table, progress.frontier, time),
                                          table.visible_columns());
  if (!compiled.incremental) return compare_rows(transaction, table, expected, time);
  const IncrementalPlan& plan = *compiled.incremental;
  const PlanPtr unstamped = plan::keep(expected.plan, mapped(plan.positions, [&](size_t position) {
                                         return expected.plan->columns[position];
                                       }));
  Verdict verdict = compare_rows(transaction, table, rows_of(table, plan, unstamped, time), time);
  const bool has_exact_sums = plan.staged.has_exact_sums();
  if (verdict.ok == true || (!plan::has_ties(plan.whole) && !has_exact_sums) ||
      !plan::Sharing::of(plan.whole).nodes.empty())
    return verdict;
  // The query may break ties either way, and rounds its sums of floats in any order. So compare
  // with the plan, which does both as refreshes do.
  const PlanPtr rows =
      plan_at(transaction.catalog(), has_exact_sums ? plan.staged.inlined() : plan.whole,
              progress.frontier, time);
  return compare_rows(transaction, table, rows_of(table, plan, rows, time), time);
}

}  // namespace ingot::refresh
