#include "storage/retraction.h"

#include "base/ranges.h"
#include "duck/functions/key_filter.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "storage/filters/runtime_filter.h"

namespace ingot::storage {
namespace {

using plan::PlanPtr;
using sql::ExprPtr;

ExprPtr over_removals(const char* function, const ExprPtr& value) {
  return sql::with_filter(sql::call(function, {value}), delta::weight_is("<"));
}

}  // namespace

Retraction::Retraction(Transaction& transaction, Reading reading, PlanPtr change,
                       plan::ColumnTypes types)
    : transaction_(transaction),
      reading_(std::move(reading)),
      change_(std::move(change)),
      types_(std::move(types)) {
  const ExprPtr weight = sql::column(delta::kWeight);
  sql::Exprs items{sql::cast(over_removals("sum", weight), Type("BIGINT")),
                   sql::call("max", {weight}), over_removals("count", weight)};
  const bool is_large = transaction.catalog().state(reading_.table).rows() >=
                        transaction.warehouse().options().large_row_count;
  std::vector<size_t> candidates;
  for (size_t i = 0;
       is_large && i < reading_.columns.size() && candidates.size() < kMostProbeCandidates; ++i) {
    const Type& type = types_.at(reading_.columns[i]);
    if (type.is_nested() || type.has_lookalikes()) continue;
    candidates.push_back(i);
    items.push_back(over_removals("count", sql::column(reading_.columns[i])));
    items.push_back(sql::with_filter(
        sql::approximate_call("approx_count_distinct", {sql::column(reading_.columns[i])}),
        delta::weight_is("<")));
  }
  const duck::Row summary =
      transaction.run(sql::select(items, sql::subquery(plan::to_query(change_)))).all_rows().at(0);
  rows_ = -duck::as_integer(summary[0]);
  has_additions_ = duck::as_integer(summary[1]) > 0;

  for (size_t i = 0; i < candidates.size(); ++i) {
    probes_.push_back({candidates[i], types_.at(reading_.columns[candidates[i]]),
                       summary[3 + 2 * i] != summary[2], duck::as_integer(summary[4 + 2 * i])});
  }
  probes_ = best_probes(probes_, duck::as_integer(summary[2]));
}

// The rows of `reading` that match a removed row in the probe columns, which are `columns`.
PlanPtr Retraction::near_removals(const Reading& reading, const plan::Columns& columns) const {
  const PlanPtr removals = delta::removals(change_);
  delta::Matches matches;
  for (size_t i = 0; i < probes_.size(); ++i)
    matches.push_back({sql::column(columns[i]), sql::column(reading_.columns[probes_[i].index]),
                       probes_[i].has_nulls});
  const PlanPtr rows = live_rows(transaction_.catalog(), reading);
  const ExprPtr runtime_filter = runtime_filter_for(transaction_, removals, matches);
  return plan::side_join(sql::JoinKind::Semi,
                         runtime_filter ? plan::filter(rows, {runtime_filter}) : rows, removals,
                         mapped(matches, std::mem_fn(&delta::Match::condition)));
}

// Scanning the probe columns first avoids reading whole rows all over a large table. A runtime
// filter does that in one step, if one column tells the rows apart.
PlanPtr Retraction::candidates(const Reading& addressed) const {
  PlanPtr rows = live_rows(transaction_.catalog(), addressed);
  if (probes_.empty()) return rows;
  if (probes_.size() == 1 && duck::can_filter_by(probes_[0].type))
    return near_removals(addressed, {addressed.columns[probes_[0].index]});
  const Reading narrow(
      reading_.table,
      concatenated(
          mapped(probes_, [&](const Probe& probe) { return reading_.stored_columns[probe.index]; }),
          {stored::kAddress}));
  const PlanPtr near = near_removals(narrow, narrow.columns);
  return plan::side_join(
      sql::JoinKind::Semi, rows, transaction_.store(plan::keep(near, {narrow.columns.back()})),
      {sql::equal(sql::column(addressed.columns.back()), sql::column(narrow.columns.back()))});
}

sql::QueryPtr Retraction::addresses() const {
  const Reading addressed(reading_.table,
                          concatenated(reading_.stored_columns, {stored::kAddress}));
  const ExprPtr address = sql::column(addressed.columns.back());
  const sql::Exprs conditions =
      mapped(delta::exact_values(reading_.columns, types_), [&](const ExprPtr& value) {
        return sql::same(
            value, plan::in_terms_of(value, reading_.columns, plan::references(addressed.columns)));
      });
  PlanPtr found = plan::inner_join({candidates(addressed), delta::removals(change_)}, conditions);
  found = transaction_.store(plan::keep(
      found, concatenated(delta::with_weight(reading_.columns), {addressed.columns.back()})));
  if (row_count(found) > rows_) {
    const plan::ColumnId copy = plan::new_column();
    const ExprPtr number = sql::over(sql::call("row_number"),
                                     {delta::exact_values(reading_.columns, types_), {{address}}});
    found =
        plan::filter(plan::make(plan::Window{{}, {number}}, {found}, {copy}),
                     {sql::infix(sql::infix(sql::column(copy), "+", sql::column(delta::kWeight)),
                                 "<=", sql::integer(0))});
  }
  return plan::to_query(plan::keep(found, {addressed.columns.back()}));
}

}  // namespace ingot::storage
