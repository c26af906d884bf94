#include "storage/versions.h"

#include "base/ranges.h"
#include "plan/to_query.h"
#include "sql/build.h"
#include "sql/rewrite.h"
#include "storage/stored_values.h"

namespace ingot::storage {
namespace {

using plan::PlanPtr;

/// Versions in (after, through].
struct Span {
  std::optional<Version> after;
  std::optional<Version> through;
};

PlanPtr select_rows(const Strings& table, int64_t rows, const Reading& reading, Span written,
                    Span removed) {
  plan::Relation relation{table, mapped(reading.stored_columns, stored_name), rows};
  plan::Columns columns = reading.columns;
  sql::Exprs conditions;
  for (const auto& [stamp, span] :
       {std::pair(stored::kWrittenIn, written), std::pair(stored::kRemovedIn, removed)}) {
    if (!span.after && !span.through) continue;
    relation.names.push_back(stored_name(stamp));
    const sql::ExprPtr version = sql::column(columns.emplace_back(plan::new_column()));
    if (span.after) conditions.push_back(sql::infix(version, ">", sql::integer(*span.after)));
    if (span.through) conditions.push_back(sql::infix(version, "<=", sql::integer(*span.through)));
  }
  return plan::keep(plan::filter(plan::make(relation, {}, columns), conditions), reading.columns);
}

// Like `surviving_rows`, for a span that ends before the latest version, so that some of the rows
// may since have been removed.
PlanPtr past_rows(const Reading& reading, Span written, int64_t rows) {
  return plan::combine(
      {select_rows(live_table(reading.table), rows, reading, written, {}),
       select_rows(removed_table(reading.table), 0, reading, written, {written.through})},
      reading.columns);
}

Reading of_source(Reading reading, const catalog::SharedRows& shared) {
  reading.table = shared.table;
  return reading;
}

// What a renumbered clone has in a span of its own versions: every row if that includes version 1.
PlanPtr renumbered_rows(const Reading& reading, const catalog::SharedRows& shared, Span written,
                        int64_t rows) {
  const Reading source(shared.table, reading.stored_columns);
  plan::Assignments values;
  for (size_t i = 0; i < source.columns.size(); ++i) {
    const int column = source.stored_columns[i];
    values.emplace_back(reading.columns[i],
                        column == stored::kWrittenIn  ? sql::cast(sql::integer(1), Type("BIGINT"))
                        : column == stored::kIsUpdate ? sql::boolean(false)
                                                      : sql::column(source.columns[i]));
  }
  const bool has_rows = written.after.value_or(0) < 1 && written.through >= 1;
  return plan::project(past_rows(source, {std::nullopt, has_rows ? shared.version : -1}, rows),
                       values);
}

// Rows written in a span that are still there at its end. `rows` estimates how many.
PlanPtr surviving_rows(const catalog::Catalog& catalog, const Reading& reading, Span written,
                       int64_t rows) {
  if (const auto& shared = catalog.storage(reading.table).shared) {
    if (shared->is_renumbered) return renumbered_rows(reading, *shared, written, rows);
    written.through = std::min(written.through.value_or(shared->version), shared->version);
    return past_rows(of_source(reading, *shared), written, rows);
  }
  if (written.through >= catalog.state(reading.table).version)
    return select_rows(live_table(reading.table), rows, reading, {written.after}, {});
  return past_rows(reading, written, rows);
}

PlanPtr select_removed(const catalog::Catalog& catalog, const Reading& reading, int64_t rows,
                       Span written, Span removed) {
  const auto& shared = catalog.storage(reading.table).shared;
  if (shared)
    removed.through = shared->is_renumbered
                          ? -1
                          : std::min(removed.through.value_or(shared->version), shared->version);
  return select_rows(removed_table(shared ? shared->table : reading.table), rows, reading, written,
                     removed);
}

}  // namespace

std::vector<int> ids_of(const std::vector<catalog::Column>& columns) {
  return mapped(columns, [](const catalog::Column& column) { return column.id; });
}

sql::ExprPtr in_plan_columns(const sql::ExprPtr& condition, const std::vector<int>& stored_columns,
                             const plan::Columns& columns) {
  const Strings names = mapped(stored_columns, stored_name);
  return sql::substitute(condition, [&](const sql::ExprPtr& node) -> sql::ExprPtr {
    const auto index =
        node->kind == sql::ExprKind::Name ? find_name(names, node->path.back()) : std::nullopt;
    return index ? sql::column(columns[*index]) : nullptr;
  });
}

Reading::Reading(ObjectId table, std::vector<int> stored_columns)
    : table(table),
      stored_columns(std::move(stored_columns)),
      columns(plan::new_columns(this->stored_columns.size())) {}

Reading::Reading(const plan::Scan& scan, plan::Columns columns)
    : table(scan.table), stored_columns(scan.stored_columns), columns(std::move(columns)) {}

PlanPtr live_rows(const catalog::Catalog& catalog, const Reading& reading) {
  return rows_at(catalog, reading, catalog.state(reading.table).version);
}

PlanPtr rows_at(const catalog::Catalog& catalog, const Reading& reading, Version version) {
  return surviving_rows(catalog, reading, {std::nullopt, version},
                        catalog.state(reading.table).rows());
}

delta::Change changes(const catalog::Catalog& catalog, const Reading& reading,
                      const catalog::TableState& from, const catalog::TableState& to) {
  std::vector<delta::Change> parts;
  if (to.inserted > from.inserted) {
    parts.push_back(delta::added(
        surviving_rows(catalog, reading, {from.version, to.version}, to.inserted - from.inserted)));
  }
  if (to.deleted > from.deleted) {
    parts.push_back(
        delta::removed(select_removed(catalog, reading, to.deleted - from.deleted,
                                      {std::nullopt, from.version}, {from.version, to.version})));
  }
  return delta::sum(parts, reading.columns);
}

PlanPtr written_rows(const catalog::Catalog& catalog, const Reading& reading, Version from,
                     Version to) {
  const int64_t rows = catalog.state(reading.table).rows();
  const auto& shared = catalog.storage(reading.table).shared;
  if (shared && shared->is_renumbered) return renumbered_rows(reading, *shared, {from, to}, rows);
  const ObjectId backing = shared ? shared->table : reading.table;
  const Span written{from, shared ? std::min(to, shared->version) : to};
  return plan::combine({select_rows(live_table(backing), rows, reading, written, {}),
                        select_rows(removed_table(backing), 0, reading, written, {})},
                       reading.columns);
}

PlanPtr removed_rows(const catalog::Catalog& catalog, const Reading& reading, Version from,
                     Version to) {
  return select_removed(catalog, reading, catalog.state(reading.table).deleted, {}, {from, to});
}

sql::TablePtr live_source(const catalog::Catalog& catalog, ObjectId table, std::string alias) {
  if (!catalog.storage(table).shared) return sql::table(live_table(table), std::move(alias));
  const Reading reading(table, history_columns(catalog.get(table)));
  const PlanPtr rows = plan::extend(live_rows(catalog, reading),
                                    {{plan::new_column(), sql::cast(sql::null(), Type("BIGINT"))}});
  return sql::subquery(
      plan::to_query(rows), alias.empty() ? "_rows" : std::move(alias),
      mapped(concatenated(reading.stored_columns, {stored::kAddress}), stored_name));
}

}  // namespace ingot::storage
