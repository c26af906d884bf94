#pragma once

#include "storage/writer.h"

/// Writing rows in memory to a table: through its indexes where the engine has them and the rows
/// are few, and else by statements.
namespace ingot::ingest {

/// The live rows that have some keys.
struct RowsByKey {
  /// For each key, one of `rows`; duck::kNoRow if the table has none.
  duck::Indexes of_keys;
  /// In the order of `rows`.
  duck::Addresses addresses;
  /// The columns that were asked for.
  duck::RowBatch rows;
};

/// `keys` has the types of the columns `key`, with no NULL and no repeat. `wanted` may have
/// stored::kIdentity.
RowsByKey find_by_key(storage::Transaction& transaction, catalog::ObjectId table,
                      const std::vector<int>& key, const duck::RowBatch& keys,
                      const std::vector<int>& wanted);

void replace_rows(storage::Transaction& transaction, storage::Writer& writer,
                  duck::Addresses leaving, const storage::BatchRows& arriving);

/// As Writer::apply.
void apply_change(storage::Transaction& transaction, storage::Writer& writer,
                  const storage::BatchRows& change);

duck::RowBatch batch_of(storage::Transaction& transaction, const sql::QueryPtr& query);

/// The rows of a query as a plan, for a Writer. They are computed once.
plan::PlanPtr stored_plan(storage::Transaction& transaction, const sql::QueryPtr& query,
                          const plan::Columns& columns);

}  // namespace ingot::ingest
