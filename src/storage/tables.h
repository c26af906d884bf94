#pragma once

#include "storage/transaction.h"

/// Creating, altering and dropping the physical tables. Callers put the changed object into the
/// catalog.
namespace ingot::storage {

/// Gives the columns their ids, makes the storage, and records version 0.
void create_storage(Transaction& transaction, catalog::Object& table);
void drop_storage(Transaction& transaction, ObjectId table);
/// The tables of live and of removed rows, without the stages.
void create_physical_tables(Transaction& transaction, const catalog::Object& table);
void drop_physical_tables(Transaction& transaction, ObjectId table);
/// The stored columns of the table's live rows, those that were dropped included.
Fields physical_fields(Transaction& transaction, ObjectId table);
void drop_stages(Transaction& transaction, ObjectId table);

/// Existing rows, live and removed, get the constant `initial`, or else NULL.
void add_column(Transaction& transaction, catalog::Object& table, catalog::Column column,
                const sql::ExprPtr& initial = nullptr);
void retype_column(Transaction& transaction, const catalog::Object& table,
                   const catalog::Column& column);
void set_row_timestamp(Transaction& transaction, catalog::Object& table, bool enabled);

/// Engine::relocate for all of a table's parts, in a transaction of its own.
void relocate_table(Connection& connection, ObjectId table, engine::Placement placement);

}  // namespace ingot::storage
