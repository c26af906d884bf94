#include "base/ranges.h"
#include "plan/to_query.h"
#include "query/history/history.h"
#include "sql/build.h"
#include "storage/versions.h"

namespace ingot::query {
namespace {

using plan::ColumnId;
using plan::Columns;
using plan::PlanPtr;
using sql::ExprPtr;
using storage::Reading;
namespace stored = engine::stored;

ExprPtr is_insert() { return sql::infix(sql::column(delta::kWeight), ">", sql::integer(0)); }

ExprPtr by_action(const char* insert, const char* remove) {
  return sql::case_when({is_insert(), sql::string(insert), sql::string(remove)});
}

// An update is a removal and an addition with one identity.
ExprPtr is_paired(const Columns& identity) {
  const auto extreme = [&](const char* function) {
    return sql::over(sql::call(function, {sql::column(delta::kWeight)}),
                     {plan::references(identity)});
  };
  return sql::infix(sql::call("sign", {extreme("min")}), "<>", sql::call("sign", {extreme("max")}));
}

sql::Exprs named_columns(const catalog::Object& table, const Reading& reading) {
  sql::Exprs items;
  for (const auto& column : table.visible_columns())
    items.push_back(sql::aliased(sql::column(reading.columns[items.size()]), column.name));
  return items;
}

plan::ColumnTypes types_of(const catalog::Object& table, const Reading& reading) {
  plan::ColumnTypes types;
  for (const auto& column : table.visible_columns())
    types.emplace(reading.columns[types.size()], column.type);
  return types;
}

// The change over the span. Never null, so that an empty change still has columns.
PlanPtr signed_changes(const catalog::Catalog& catalog, const Reading& reading, ChangeSpan span) {
  span.to.inserted = std::max(span.to.inserted, span.from.inserted + 1);
  return storage::changes(catalog, reading, span.from, span.to).rows;
}

// The columns of a primary key with RELY, which then serves as the row's identity.
Columns key_columns(const catalog::Object& table, const Reading& reading) {
  Columns key;
  for (size_t i = 0; table.table().rely_on_key && i < reading.columns.size(); ++i) {
    if (contains(table.table().primary_key, reading.stored_columns[i]))
      key.push_back(reading.columns[i]);
  }
  return key;
}

PlanPtr with_copies(const PlanPtr& consolidated) {
  const ExprPtr copies =
      sql::call("unnest", {sql::call("range", {sql::call("abs", {sql::column(delta::kWeight)})})});
  return plan::make(plan::Expand{{copies}}, {consolidated}, {plan::new_column()});
}

}  // namespace

sql::QueryPtr snowflake_changes(const catalog::Catalog& catalog, const catalog::Object& table,
                                const ChangeSpan& span, ChangeKind kind, RowIds ids) {
  std::vector<int> wanted = storage::ids_of(table.visible_columns());
  const bool by_key = table.table().rely_on_key && kind == ChangeKind::Net;
  if (!by_key) wanted.push_back(stored::kIdentity);
  if (kind == ChangeKind::AppendOnly) wanted.push_back(stored::kIsUpdate);
  const Reading reading(table.id, wanted);
  const Columns identity = by_key ? key_columns(table, reading)
                                  : Columns{reading.columns[table.visible_columns().size()]};

  const PlanPtr change =
      kind == ChangeKind::AppendOnly
          ? delta::added(inserted_rows(catalog, reading, span)).rows
          : delta::consolidate({signed_changes(catalog, reading, span), delta::Signs::Mixed},
                               types_of(table, reading));
  return as_snowflake_changes(change, named_columns(table, reading), identity, kind, ids);
}

PlanPtr inserted_rows(const catalog::Catalog& catalog, const Reading& reading,
                      const ChangeSpan& span) {
  return plan::filter(storage::written_rows(catalog, reading, span.from.version, span.to.version),
                      {sql::negation(sql::column(reading.columns.back()))});
}

catalog::Frontier stream_end(Transaction& transaction, ObjectId stream) {
  catalog::Frontier end = transaction.catalog().progress(stream).frontier;
  for (auto& [table, state] : end) state = transaction.committed_state(table);
  return end;
}

sql::QueryPtr as_snowflake_changes(const PlanPtr& change, sql::Exprs items, const Columns& identity,
                                   ChangeKind kind, RowIds ids) {
  const PlanPtr rows = kind == ChangeKind::Net ? with_copies(change) : change;
  items.push_back(sql::aliased(by_action("INSERT", "DELETE"), "METADATA$ACTION"));
  items.push_back(sql::aliased(kind == ChangeKind::Net ? is_paired(identity) : sql::boolean(false),
                               "METADATA$ISUPDATE"));
  const ExprPtr row = sql::cast(sql::call("row", plan::references(identity)), Type("VARCHAR"));
  if (ids == RowIds::Shown)
    items.push_back(sql::aliased(sql::call("sha1", {row}), "METADATA$ROW_ID"));
  return sql::select(items, sql::subquery(plan::to_query(rows)));
}

sql::QueryPtr versioned_changes(const catalog::Catalog& catalog, const catalog::Object& table,
                                std::optional<catalog::Version> from, catalog::Version to) {
  const std::vector<catalog::Column> columns = table.visible_columns();
  const std::vector<int> data = concatenated(storage::ids_of(columns), {stored::kIdentity});
  const Reading written(table.id, concatenated(data, {stored::kWrittenIn}));
  const Reading removed(plan::Scan{table.id, concatenated(data, {stored::kRemovedIn})},
                        written.columns);
  const PlanPtr rows =
      !from ? storage::rows_at(catalog, written, to)
            : delta::consolidate(
                  delta::sum({delta::added(storage::written_rows(catalog, written, *from, to)),
                              delta::removed(storage::removed_rows(catalog, removed, *from, to))},
                             written.columns),
                  types_of(table, written));
  const Type number("BIGINT");
  sql::Exprs items{
      sql::aliased(sql::cast(from ? sql::column(written.columns.back()) : sql::integer(to), number),
                   "_version"),
      sql::aliased(sql::cast(from ? sql::column(delta::kWeight) : sql::integer(1), number),
                   "_diff")};
  for (size_t i = 0; i < columns.size(); ++i) {
    if (is_one_of(columns[i].name, "_version _diff"))
      throw invalid(
          fmt::format("{} has a column {}, as its changes do", table.name, columns[i].name),
          "Rename that column.");
    items.push_back(sql::aliased(sql::column(written.columns[i]), columns[i].name));
  }
  return sql::select(items, sql::subquery(plan::to_query(rows)));
}

catalog::Version oldest_to_follow(const catalog::Catalog& catalog, ObjectId table) {
  return std::max(catalog.horizon(table).version, catalog.progress(table).erased_through);
}

void require_followable(const catalog::Catalog& catalog, const catalog::Object& table,
                        catalog::Version from) {
  if (from < oldest_to_follow(catalog, table.id))
    throw invalid(
        fmt::format(
            "the changes of {} after version {} are past its retention, or some were erased",
            table.name, from),
        "Subscribe again, without AFTER VERSION.");
}

catalog::TableState end_of_batch(Transaction& transaction, ObjectId table,
                                 const catalog::TableState& from) {
  constexpr int64_t kRowsPerBatch = 200'000;
  const auto is_near = [&](const catalog::TableState& state) {
    return state.inserted + state.deleted - from.inserted - from.deleted <= kRowsPerBatch;
  };
  catalog::TableState end = transaction.catalog().state(table);
  if (is_near(end)) return end;
  for (const catalog::TableState& state : transaction.journal().versions(table)) {
    if (state.version == from.version + 1 || (state.version > from.version && is_near(state)))
      end = state;
  }
  return end;
}

sql::QueryPtr singdata_changes(Transaction& transaction, const catalog::Object& table,
                               const ChangeSpan& span, Steps steps) {
  const catalog::Catalog& catalog = transaction.catalog();
  const std::vector<int> data =
      concatenated(storage::ids_of(table.visible_columns()), {stored::kIdentity});
  const Reading written(table.id, concatenated(data, {stored::kWrittenIn}));
  const Reading removed(plan::Scan{table.id, concatenated(data, {stored::kRemovedIn})},
                        written.columns);
  const Columns row(written.columns.begin(), written.columns.end() - 1);
  const ColumnId version = written.columns.back();
  const delta::Change all = delta::sum(
      {delta::added(storage::written_rows(catalog, written, span.from.version, span.to.version)),
       delta::removed(storage::removed_rows(catalog, removed, span.from.version, span.to.version))},
      written.columns);
  PlanPtr rows = delta::consolidate(all, types_of(table, written));
  if (steps == Steps::Inserts) {
    const Reading flagged(
        plan::Scan{table.id, concatenated(written.stored_columns, {stored::kIsUpdate})},
        concatenated(written.columns, {plan::new_column()}));
    rows = delta::added(plan::keep(inserted_rows(catalog, flagged, span), written.columns)).rows;
  } else if (steps == Steps::Consolidated) {
    const ExprPtr weight = sql::column(delta::kWeight);
    const Columns totals = plan::new_columns(2);
    rows = plan::aggregate(all.rows, row,
                           {{totals[0], sql::call("max", {sql::column(version)})},
                            {totals[1], sql::call("sum", {weight})}});
    rows = plan::filter(plan::renamed(rows, delta::with_weight(written.columns)),
                        {sql::infix(weight, "<>", sql::integer(0))});
  }
  std::vector<sql::Exprs> commits;
  for (const auto& state : transaction.journal().versions(table.id))
    commits.push_back({sql::integer(state.version), sql::instant(state.time)});
  const sql::TablePtr times = sql::subquery(
      sql::constant_rows({{"_version", Type("BIGINT")}, {"_time", Type("TIMESTAMPTZ")}}, commits));
  const ExprPtr paired =
      is_paired(steps == Steps::Consolidated ? Columns{row.back()} : Columns{row.back(), version});
  const sql::Exprs metadata{
      sql::aliased(sql::case_when({paired, by_action("UPDATE_AFTER", "UPDATE_BEFORE"),
                                   by_action("INSERT", "DELETE")}),
                   "__change_type"),
      sql::aliased(sql::column(version), "__commit_version"),
      sql::aliased(sql::name("_time"), "__commit_timestamp")};
  return sql::select(concatenated(metadata, named_columns(table, written)),
                     sql::joined(sql::JoinKind::Left, sql::subquery(plan::to_query(rows)), times,
                                 sql::equal(sql::column(version), sql::name("_version"))));
}

}  // namespace ingot::query
