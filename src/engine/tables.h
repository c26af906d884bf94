#pragma once

#include "engine/transaction.h"

/// The shape of stored tables. Callers put the changed object into the catalog.
namespace ingot::engine {

/// Gives the columns their ids, makes the storage, and records version 0.
void create_storage(Transaction& transaction, catalog::Object& table);
void drop_storage(Transaction& transaction, ObjectId table);
void drop_stages(Transaction& transaction, ObjectId table);

/// Rows that exist, and those of the table's history, get the constant `initial` or else NULL.
void add_column(Transaction& transaction, catalog::Object& table, catalog::Column column,
                const sql::ExprPtr& initial = nullptr);
void retype_column(Transaction& transaction, const catalog::Object& table,
                   const catalog::Column& column);
void set_row_timestamp(Transaction& transaction, catalog::Object& table, bool enabled);

}  // namespace ingot::engine
