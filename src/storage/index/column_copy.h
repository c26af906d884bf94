#pragma once

#include "storage/index/index_cache.h"

namespace ingot::storage {

/// A column's values in memory, by address. DuckDB decompresses part of a block for each value that
/// it fetches, so a column is copied once the fetches from it have cost a good part of a scan.
class ColumnCopy final : public CacheEntry {
 public:
  static constexpr Kind kKind = Kind::Column;

  /// The values of committed rows. Unset if there is no copy, and none is worth making yet.
  std::optional<duck::Column> read(const TableAccess& access, size_t position,
                                   const duck::Indexes& addresses);
  /// Notes that `values` had to be fetched, at the cost of scanning `cost` rows.
  void note_fetch(const duck::Column& values, int64_t cost);

 private:
  bool try_catch_up(const TableAccess& access, size_t position);

  duck::ColumnBuffer values_;
  int64_t fetch_cost_ = 0;
  size_t bytes_per_value_ = 0;
};

}  // namespace ingot::storage
