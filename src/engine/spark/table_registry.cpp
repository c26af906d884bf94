#include "engine/spark/table_registry.h"

#include "catalog/journal.h"
#include "sql/build.h"

namespace ingot::engine::spark {
namespace {

namespace command = sql::command;

constexpr const char* kCreateTombstones =
    "CREATE TABLE _ingot.spark_tombstones (name VARCHAR, address BIGINT)";

Strings delta_tables() { return {catalog::kInternalSchema, "spark_tables"}; }
Strings tombstone_table() { return {catalog::kInternalSchema, "spark_tombstones"}; }

sql::ExprPtr is_entry_of(const Strings& table) {
  return sql::equal(sql::name("name"), sql::string(table.back()));
}

}  // namespace

void TableRegistry::create(duck::Connection& connection) {
  connection.run(
      "CREATE TABLE _ingot.spark_tables (name VARCHAR, folder VARCHAR, version BIGINT, statistics "
      "VARCHAR)");
  connection.run(kCreateTombstones);
}

// Format 2 kept the next identity here, and not in the sequence.
void TableRegistry::migrate(duck::Connection& connection) {
  const int64_t next =
      connection.run("SELECT coalesce(max(next_identity), 0) + 1 FROM _ingot.spark_tables").count();
  connection.run("SELECT setval('_ingot.row_ids', " + std::to_string(next) + ", false)");
  connection.run(
      "ALTER TABLE _ingot.spark_tables DROP COLUMN next_identity; "
      "ALTER TABLE _ingot.spark_tables ADD COLUMN statistics VARCHAR");
  connection.run(kCreateTombstones);
}

void TableRegistry::drop(duck::Connection& connection) {
  connection.run("DROP TABLE _ingot.spark_tables; DROP TABLE _ingot.spark_tombstones");
}

DeltaTable new_delta_table(const Strings& table) {
  return {unique_name(table.back().substr(table.back().starts_with('_') ? 1 : 0))};
}

DeltaTable TableRegistry::find(const Strings& table) {
  if (!known_) return read(table);
  if (!known_->contains(table)) known_->emplace(table, read(table));
  return known_->at(table);
}

DeltaTable TableRegistry::read(const Strings& table) const {
  const auto rows =
      connection_
          .run(sql::select({sql::name("folder"), sql::name("version"), sql::name("statistics")},
                           sql::table(delta_tables()), is_entry_of(table)))
          .all_rows();
  if (rows.empty() || duck::as_integer(rows[0][1]) < 0) return new_delta_table(table);
  return {rows[0][0].value_or(""), duck::as_integer(rows[0][1]),
          worker::Json::parse(rows[0][2].value_or("null"))};
}

std::map<std::string, int64_t> TableRegistry::versions() const {
  std::map<std::string, int64_t> found;
  for (const auto& row : connection_
                             .run(sql::select({sql::name("folder"), sql::name("version")},
                                              sql::table(delta_tables())))
                             .all_rows()) {
    if (duck::as_integer(row[1]) >= 0) found[row[0].value_or("")] = duck::as_integer(row[1]);
  }
  return found;
}

void TableRegistry::put(const Strings& table, const DeltaTable& delta) {
  if (known_) known_->erase(table);
  connection_.run(command::Delete{delta_tables(), is_entry_of(table)});
  connection_.run(command::Insert{
      delta_tables(),
      {},
      sql::select({sql::string(table.back()), sql::string(delta.folder),
                   sql::integer(delta.version), sql::string(delta.statistics.dump())})});
}

void TableRegistry::forget(const Strings& table) {
  if (known_) known_->erase(table);
  connection_.run(command::Delete{delta_tables(), is_entry_of(table)});
  clear_tombstones(table);
}

sql::QueryPtr TableRegistry::tombstones(const Strings& table) {
  return sql::select({sql::name("address")}, sql::table(tombstone_table()), is_entry_of(table));
}

int64_t TableRegistry::add_tombstones(const Strings& table, const sql::QueryPtr& addresses) const {
  const sql::QueryPtr fresh = sql::share(sql::Query{.kind = sql::QueryKind::Except,
                                                    .left = addresses,
                                                    .right = tombstones(table),
                                                    .duplicates = sql::Duplicates::Remove});
  return connection_
      .run(command::Insert{
          tombstone_table(),
          {},
          sql::select({sql::string(table.back()), sql::star()}, sql::subquery(fresh))})
      .count();
}

void TableRegistry::clear_tombstones(const Strings& table) const {
  connection_.run(command::Delete{tombstone_table(), is_entry_of(table)});
}

}  // namespace ingot::engine::spark
