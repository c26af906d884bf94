#pragma once

#include "storage/index/index_cache.h"

namespace ingot::storage {

/// Where a table's recent versions start, so that reading a change does not scan the rows before
/// it.
class StampIndex final : public CacheEntry {
 public:
  static constexpr Kind kKind = Kind::Stamps;

  /// The visible, committed rows whose value in a column of versions is above `version`. It stops
  /// once it has more than `most_rows`.
  duck::Addresses after(const TableAccess& access, size_t position, catalog::Version version,
                        size_t most_rows);

 private:
  duck::Address start_for(const TableAccess& access, size_t position, catalog::Version version);
  void remember(catalog::Version version, duck::Address address);

  /// For each version, an address before which no row has a later version.
  std::map<catalog::Version, duck::Address> starts_;
};

}  // namespace ingot::storage
