#pragma once

#include "query/prepare.h"
#include "sql/statements/statement.h"
#include "storage/writer.h"

/// The simplest writes, done on direct storage with no query at all. Any other statement is left to
/// BoundWrite, and so is a wrong one, as BoundWrite has the error messages.
namespace ingot::query {

struct InsertedConstants {
  /// The table's visible columns.
  duck::RowBatch values;
  /// The positions of those that are NULL so far, because their defaults are not constants.
  std::vector<size_t> computed;
};

/// The rows of an INSERT whose values are all plain constants; unset for any other statement. This
/// does not take the transaction's snapshot.
std::optional<InsertedConstants> inserted_constants(Transaction& transaction,
                                                    const catalog::Object& table,
                                                    const sql::Write& write,
                                                    const Environment& environment);

/// The rows with their defaults filled in; unset if only a query can compute a default.
std::optional<storage::BatchRows> with_defaults(Transaction& transaction,
                                                const catalog::Object& table,
                                                const InsertedConstants& constants,
                                                const Environment& environment);

/// Runs an INSERT of constants, or an UPDATE or DELETE that names its rows by their keys, on a
/// table that the transaction has locked. Unset, having written nothing, for any other statement.
std::optional<storage::RowCounts> write_directly(Transaction& transaction,
                                                 const catalog::Object& table,
                                                 const sql::Write& write,
                                                 const Environment& environment);

}  // namespace ingot::query
