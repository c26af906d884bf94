#pragma once

#include "storage/index/table_reader.h"

namespace ingot::storage {

/// Some live rows of a table, and their values in some columns.
struct StoredRows {
  duck::Addresses addresses;
  std::vector<int> columns;
  duck::RowBatch values;
};

/// Finds as many stored copies of each row as a consolidated change of removals takes away. Throws
/// if the table has fewer.
StoredRows find_copies(Transaction& transaction, ObjectId table, const std::vector<int>& columns,
                       const duck::RowBatch& removals);

}  // namespace ingot::storage
