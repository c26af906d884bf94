#pragma once

#include "storage/transaction.h"

/// Copy-on-write clones. A clone reads the physical tables of its source, at the version that it
/// was made from, until it is first written.
namespace ingot::storage {

/// Whether the version is the transaction's own. It may still grow, so no clone can share it yet.
bool is_uncommitted(Transaction& transaction, ObjectId table, Version version);

/// Makes `clone` show the source's rows at `state` as its own version 1. Its columns must be the
/// source's.
void share_rows(Transaction& transaction, ObjectId clone, ObjectId source,
                const catalog::TableState& state);
/// Makes `clone` continue the source: with its rows, its version numbers and its history.
void fork_table(Transaction& transaction, ObjectId clone, const catalog::Object& source);

/// The table whose physical tables have this one's rows, under the same version numbers.
ObjectId backing_table(const catalog::Catalog& catalog, ObjectId table);

/// Gives a clone physical tables of its own, unless it has them. This locks it.
void materialize(Transaction& transaction, ObjectId table);
/// Materializes the clones of a table whose stored rows are about to be altered or destroyed.
void materialize_sharers(Transaction& transaction, ObjectId table);

/// A condition for those removed rows of the table that a clone still reads; null if none does.
sql::ExprPtr needed_by_sharers(const catalog::Catalog& catalog, ObjectId table);

/// Whether every clone would still find its rows if a transaction, which went from `snapshot` to
/// `working`, committed and gave `next`.
bool keeps_shared_rows(const std::vector<catalog::Edit>& edits, const catalog::Catalog& snapshot,
                       const catalog::Catalog& working, const catalog::Catalog& next);

}  // namespace ingot::storage
