#pragma once

#include "storage/index/ordered_index.h"
#include "storage/transaction.h"

namespace ingot::storage {

/// Throws `needs_statements` unless a batch of this shape is small enough to keep in memory.
void require_room(Transaction& transaction, size_t rows, size_t width);
/// The most rows of this width that pass `require_room`.
size_t most_batch_rows(Transaction& transaction, size_t width);

/// Finds and reads rows of one physical table, as a writing transaction sees them. What is too much
/// to keep in memory throws `needs_statements`.
class TableReader {
 public:
  static TableReader live(Transaction& transaction, ObjectId table);
  static TableReader removed(Transaction& transaction, ObjectId table);
  static TableReader stage(Transaction& transaction, ObjectId table, size_t stage);

  /// Every row whose key equals one of `keys`, NULLs included, and perhaps a few others. The types
  /// must be the same. With a key of no columns, that is every row.
  duck::Addresses find(const IndexKey& key, const duck::RowBatch& keys, Quota* quota = nullptr);
  /// The rows whose value in a column of versions is above `version`.
  duck::Addresses stamped_after(int stamp, Version version);
  duck::RowBatch read(const Strings& columns, const duck::Addresses& addresses);

  /// Null if there is no room for the index, or the transaction has written the table.
  std::shared_ptr<OrderedIndex> ordered(const OrderedKey& key);
  const TableAccess& access() const { return access_; }

  /// DuckDB's estimate; zero if it has none.
  int64_t distinct_count(const std::string& column) const;
  duck::Table& table() { return access_.table; }

 private:
  enum class Rows { Versioned, Unversioned };
  TableReader(Transaction& transaction, ObjectId owner, Strings name, Rows rows);

  duck::Addresses all_committed(Quota& quota) const;
  duck::Addresses within_limit(duck::Addresses addresses) const;
  duck::RowBatch read_committed(const Strings& columns, const duck::Addresses& addresses);
  void require_room_for(const Strings& columns, const duck::Addresses& addresses) const;

  Transaction& transaction_;
  TableAccess access_;
  size_t most_rows_;
};

/// The addresses at these positions.
duck::Addresses chosen(const duck::Addresses& addresses, const duck::Indexes& rows);

}  // namespace ingot::storage
