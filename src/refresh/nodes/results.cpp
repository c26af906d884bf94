#include "refresh/nodes/results.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::refresh {

storage::Rows rows_of(const catalog::Object& table, const IncrementalPlan& plan,
                      const plan::PlanPtr& result, Time now) {
  const std::vector<catalog::Column> columns = table.visible_columns();
  storage::Rows rows{
      result, mapped(plan.positions, [&](size_t position) { return columns.at(position).id; })};
  for (const auto& [position, value] : plan.stamps) {
    rows.stamps[columns.at(position).id] = sql::substitute(value, [&](const sql::ExprPtr& part) {
      return sql::is_clock(*part) ? sql::clock_at(*part, sql::instant(now)) : nullptr;
    });
  }
  return rows;
}

sql::ExprPtr outside_partition(const catalog::Object& table) {
  sql::Exprs matches;
  for (const auto& column : table.columns) {
    const auto value = table.dynamic().partition.find(column.id);
    if (value != table.dynamic().partition.end())
      matches.push_back(sql::same(sql::name(engine::stored_name(column.id)),
                                  sql::cast(sql::string(value->second), column.type)));
  }
  return sql::negation(sql::all_of(matches));
}

sql::ExprPtr frozen_condition(Transaction& transaction, const catalog::Object& table, Time now) {
  if (!table.dynamic().partition.empty()) return outside_partition(table);
  if (table.dynamic().frozen_where.empty()) return nullptr;
  query::Environment environment = query::Environment::of(table.definition);
  environment.now = now;
  return query::stored_condition(transaction, table, {table.dynamic().frozen_where}, environment);
}

storage::Writer unfrozen_writer(Transaction& transaction, const catalog::Object& table, Time now) {
  storage::Writer writer(transaction, table.id, "REFRESH", storage::Writer::Copying::AtFirstWrite);
  writer.freeze(frozen_condition(transaction, table, now));
  return writer;
}

}  // namespace ingot::refresh
