#include "engine/engine.h"

#include "base/ranges.h"
#include "engine/stored_names.h"
#include "plan/build.h"
#include "plan/to_query.h"
#include "sql/build.h"

namespace ingot::engine {

int64_t Engine::take_identities(int64_t /*count*/) {
  throw internal_error("this engine has no direct storage");
}

sql::QueryPtr as_query(const Source& rows) {
  const auto* plan = std::get_if<plan::PlanPtr>(&rows);
  return plan ? plan::to_query(*plan) : std::get<sql::QueryPtr>(rows);
}

sql::Command as_command(const Insertion& insertion) {
  sql::Query rows = *as_query(insertion.rows);
  if (const auto* plan = std::get_if<plan::PlanPtr>(&insertion.rows);
      plan && rows.kind != sql::QueryKind::Select)
    rows = *sql::select(plan::references((*plan)->columns), sql::subquery(sql::share(rows)));
  rows.order = concatenated(rows.order, mapped(insertion.clustering, [](plan::ColumnId key) {
                              return sql::OrderTerm{sql::column(key)};
                            }));
  if (const auto place = find_name(insertion.columns, stored_name(stored::kIdentity));
      place && !contains(insertion.columns, stored_name(stored::kRemovedIn))) {
    sql::ExprPtr& identity = rows.items.at(*place);
    identity = sql::call("coalesce", {sql::aliased(identity, ""), sql::call(duck::kNextNumber)});
  }
  return sql::command::Insert{insertion.table, insertion.columns, sql::share(std::move(rows))};
}

sql::Command as_command(const Deletion& deletion) {
  const sql::ExprPtr address = sql::name(stored_name(stored::kAddress));
  return sql::command::Delete{
      deletion.table,
      deletion.addresses ? sql::in_query(address, as_query(*deletion.addresses)) : nullptr};
}

}  // namespace ingot::engine
