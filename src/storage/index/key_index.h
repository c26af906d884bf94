#pragma once

#include "base/hash_chains.h"
#include "engine/projection.h"
#include "storage/index/index_cache.h"

namespace ingot::storage {

/// What rows are looked up by.
struct IndexKey {
  Strings columns;
  /// Computes the key from those columns, and must not fail on any row. Unset if they are the key.
  std::optional<engine::Projection> values;

  duck::RowBatch of(engine::LocalConnection& connection, const duck::RowBatch& rows) const {
    return values ? (*values)(connection, rows) : rows;
  }
};

/// Lets a search stop early, for a caller that needs only some rows of each key.
struct Quota {
  size_t rows_per_key = SIZE_MAX;
  /// Set by a search that has left rows out.
  bool is_exceeded = false;
};

/// The addresses of a table's rows, by the hash of a key.
class KeyIndex final : public CacheEntry {
 public:
  static constexpr Kind kKind = Kind::Index;

  /// The visible, committed rows that have the hash of one of `keys`. Until the index is worth
  /// building, and whenever it has no room, this scans the key's columns. It stops once it has more
  /// than `most_rows`.
  duck::Addresses find(const TableAccess& access, const IndexKey& key, const duck::RowBatch& keys,
                       Quota& quota, size_t most_rows);

 private:
  bool try_catch_up(const TableAccess& access, const IndexKey& key);
  duck::Addresses without_unseen(const TableAccess& access, const duck::Addresses& found);

  HashChains chains_;
};

}  // namespace ingot::storage
