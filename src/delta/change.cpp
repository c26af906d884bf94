#include "delta/change.h"

#include "base/ranges.h"
#include "plan/lookalikes.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::delta {
namespace {

PlanPtr weighted(const PlanPtr& rows, int64_t weight) {
  return rows ? plan::extend(rows, {{kWeight, sql::cast(sql::integer(weight), Type("BIGINT"))}})
              : nullptr;
}

Columns without_weight(Columns columns) {
  std::erase(columns, kWeight);
  return columns;
}

}  // namespace

ExprPtr weight_is(const char* comparison) {
  return sql::infix(sql::column(kWeight), comparison, sql::integer(0));
}

Columns with_weight(Columns columns) { return concatenated(std::move(columns), {kWeight}); }

Change added(const PlanPtr& rows) { return {weighted(rows, 1), Signs::InsertsOnly}; }
Change removed(const PlanPtr& rows) { return {weighted(rows, -1), Signs::Mixed}; }

Change negated(const Change& change) {
  const ExprPtr opposite = sql::infix(sql::integer(0), "-", sql::column(kWeight));
  return {
      plan::project(change.rows, concatenated(plan::unchanged(without_weight(change.rows->columns)),
                                              {{kWeight, opposite}})),
      Signs::Mixed};
}

Change sum(const std::vector<Change>& changes, const Columns& columns) {
  const bool mixed = std::ranges::any_of(
      changes, [](const Change& part) { return part && part.signs == Signs::Mixed; });
  return {plan::combine(mapped(changes, [](const Change& part) { return part.rows; }),
                        with_weight(columns)),
          mixed ? Signs::Mixed : Signs::InsertsOnly};
}

Exprs exact_values(const Columns& columns, const plan::ColumnTypes& types) {
  return concatenated(plan::references(columns), plan::discriminators(columns, types));
}

Exprs lookalike_tests(const Columns& columns, const plan::ColumnTypes& types) {
  Exprs tests;
  for (const ColumnId column : columns) {
    const auto type = types.find(column);
    if (type == types.end() || !type->second.has_lookalikes()) continue;
    const ExprPtr value = sql::column(column);
    tests.push_back(type->second.is_float() ? sql::equal(value, sql::integer(0))
                                            : sql::is_not_null(value));
  }
  return tests;
}

PlanPtr consolidate(const Change& change, const plan::ColumnTypes& types) {
  if (change.signs == Signs::InsertsOnly) return change.rows;
  const Columns columns = without_weight(change.rows->columns);
  Columns keys = columns;
  plan::Assignments extra;
  for (const auto& value : exact_values(columns, types)) {
    if (!plan::is_column(value))
      keys.push_back(extra.emplace_back(plan::new_column(), value).first);
  }
  const ColumnId total = plan::new_column();
  const PlanPtr totals = plan::aggregate(plan::extend(change.rows, extra), keys,
                                         {{total, sql::call("sum", {sql::column(kWeight)})}});
  return plan::project(
      plan::filter(totals, {sql::infix(sql::column(total), "<>", sql::integer(0))}),
      concatenated(plan::unchanged(columns),
                   {{kWeight, sql::cast(sql::column(total), Type("BIGINT"))}}));
}

PlanPtr added_copies(const Change& change) {
  const Columns columns = without_weight(change.rows->columns);
  if (change.signs == Signs::InsertsOnly) return plan::keep(change.rows, columns);
  const ExprPtr copies = sql::call("unnest", {sql::call("range", {sql::column(kWeight)})});
  const PlanPtr rows = plan::filter(change.rows, {weight_is(">")});
  return plan::keep(plan::make(plan::Expand{{copies}}, {rows}, {plan::new_column()}), columns);
}

PlanPtr removals(const PlanPtr& rows) { return plan::filter(rows, {weight_is("<")}); }

}  // namespace ingot::delta
