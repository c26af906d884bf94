#pragma once

#include "ingest/postgres/column_types.h"

namespace ingot::ingest {

/// Runs a COPY TO STDOUT, and calls `use` with a query that gives its rows in their types. That
/// query must be run once, and reads in parallel under AnyOrder.
///
/// Returns false if a value did not fit. Then `types` have been widened, the rows that `use` got
/// are wrong, and its transaction must be rolled back.
bool copy_rows(pg::Client& client, const std::string& statement, ColumnTypes& types,
               const std::function<void(const sql::QueryPtr&)>& use);

}  // namespace ingot::ingest
