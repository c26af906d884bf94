#pragma once

#include "query/prepare.h"
#include "sql/statements/statement.h"

namespace ingot::query {

/// Applies the SET clause of an UPDATE to rows that start with the table's written columns. Unset
/// if a value reads more than its own row, fails, or deserves a warning.
std::optional<duck::RowBatch> with_assignments(Transaction& transaction,
                                               const catalog::Object& table,
                                               const sql::Write& write,
                                               const Environment& environment,
                                               const duck::RowBatch& rows);

}  // namespace ingot::query
