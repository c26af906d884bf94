#include "storage/tables.h"

#include <utility>

#include "base/ranges.h"
#include "storage/clones.h"
#include "storage/versions.h"

namespace ingot::storage {
namespace {

using sql::command::ObjectKind;

Field stored_field(const catalog::Column& column) { return {stored_name(column.id), column.type}; }

void require_new_name(const catalog::Object& table, const catalog::Column& column) {
  if (table.find_column(column.name)) {
    throw invalid(fmt::format("{} would have two columns called {}", table.name, column.name),
                  "Give one of them another name.");
  }
}

}  // namespace

void create_storage(Transaction& transaction, catalog::Object& table) {
  transaction.lock(table.id);
  for (auto& column : std::exchange(table.columns, {})) {
    require_new_name(table, column);
    if (column.id == 0) column.id = ++table.edit<catalog::TableDetails>().last_column_id;
    column.null_through = -1;
    table.columns.push_back(std::move(column));
  }
  create_physical_tables(transaction, table);
  transaction.edit(
      {table.id, catalog::TableState{.time = transaction.time(), .operation = "CREATE"}});
}

void create_physical_tables(Transaction& transaction, const catalog::Object& table) {
  const Type number("BIGINT");
  Fields fields = concatenated(mapped(table.columns, stored_field),
                               {{stored_name(stored::kIdentity), number},
                                {stored_name(stored::kWrittenIn), number},
                                {stored_name(stored::kIsUpdate), Type("BOOLEAN")}});
  using sql::command::WideNumbers;
  const bool is_refreshed = table.kind == catalog::Kind::DynamicTable;
  transaction.run(sql::command::CreateTable{
      live_table(table.id), fields, is_refreshed ? WideNumbers::Plain : WideNumbers::Compressed});
  fields.push_back({stored_name(stored::kRemovedIn), number});
  transaction.run(sql::command::CreateTable{removed_table(table.id), fields});
}

Fields physical_fields(Transaction& transaction, ObjectId table) {
  const auto& shared = transaction.catalog().storage(table).shared;
  return transaction.connection().describe(
      sql::select({sql::star()}, sql::table(live_table(shared ? shared->table : table))));
}

void drop_storage(Transaction& transaction, ObjectId table) {
  drop_stages(transaction, table);
  drop_physical_tables(transaction, table);
}

void drop_physical_tables(Transaction& transaction, ObjectId table) {
  if (transaction.catalog().storage(table).shared) return;
  for (const auto& name : {live_table(table), removed_table(table)})
    transaction.run(sql::command::Drop{ObjectKind::Table, name});
}

void drop_stages(Transaction& transaction, ObjectId table) {
  for (size_t stage = 0; stage < transaction.catalog().progress(table).stage_rows.size(); ++stage) {
    transaction.run(sql::command::Drop{ObjectKind::Table, stage_table(table, stage)});
  }
}

void relocate_table(Connection& connection, ObjectId table, engine::Placement placement) {
  Transaction transaction(connection);
  transaction.lock(table);
  if (!transaction.catalog().find(table)) return;
  transaction.note_side_effect();
  for (const auto& name : {live_table(table), removed_table(table)}) {
    if (!transaction.catalog().storage(table).shared)
      transaction.engine().relocate(name, placement);
  }
  for (size_t stage = 0; stage < transaction.catalog().progress(table).stage_rows.size(); ++stage)
    transaction.engine().relocate(stage_table(table, stage), placement);
  transaction.commit();
}

void add_column(Transaction& transaction, catalog::Object& table, catalog::Column column,
                const sql::ExprPtr& initial) {
  require_new_name(table, column);
  materialize(transaction, table.id);
  column.id = ++table.edit<catalog::TableDetails>().last_column_id;
  transaction.savepoints().note_column(table.id, column.id);
  // Rows that this transaction has written so far share their version with those it writes later.
  column.null_through = initial ? -1 : transaction.version_for(table.id) - 1;
  for (const auto& name : {live_table(table.id), removed_table(table.id)}) {
    transaction.run(sql::command::AddColumn{name, stored_field(column), initial});
  }
  table.columns.push_back(std::move(column));
}

void retype_column(Transaction& transaction, const catalog::Object& table,
                   const catalog::Column& column) {
  transaction.savepoints().forbid_undo(table.id, "changed the type of " + column.name);
  materialize(transaction, table.id);
  materialize_sharers(transaction, table.id);
  catalog::Storage storage = transaction.catalog().storage(table.id);
  storage.retypings[column.id] = transaction.warehouse().new_unique_number();
  transaction.edit({table.id, storage});
  for (const auto& name : {live_table(table.id), removed_table(table.id)}) {
    transaction.run(sql::command::RetypeColumn{name, stored_field(column)});
  }
}

void set_row_timestamp(Transaction& transaction, catalog::Object& table, bool enabled) {
  if (!enabled) {
    std::erase_if(table.columns, std::mem_fn(&catalog::Column::is_row_timestamp));
  } else if (!table.find_column(catalog::kRowTimestamp)) {
    add_column(transaction, table,
               {.name = catalog::kRowTimestamp, .type = Type("TIMESTAMP WITH TIME ZONE")});
  }
}

}  // namespace ingot::storage
