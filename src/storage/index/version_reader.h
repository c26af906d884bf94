#pragma once

#include "storage/index/table_reader.h"

/// What storage/versions.h gives as plans, read into memory.
namespace ingot::storage {

/// The change after `from`, up to and including `to`, with its weights.
duck::RowBatch read_change(Transaction& transaction, const plan::Scan& scan,
                           const catalog::TableState& from, const catalog::TableState& to);

/// The rows that the table had in `state` and whose key is one of `keys`, and perhaps others of
/// that state.
duck::RowBatch find_rows(Transaction& transaction, const plan::Scan& scan,
                         const catalog::TableState& state, const IndexKey& key,
                         const duck::RowBatch& keys, Quota* quota);

}  // namespace ingot::storage
