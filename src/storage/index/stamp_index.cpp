#include "storage/index/stamp_index.h"

namespace ingot::storage {

duck::Addresses StampIndex::after(const TableAccess& access, size_t position,
                                  catalog::Version version, size_t most_rows) {
  constexpr duck::Address kRowsPerStep = 1 << 18;
  const std::scoped_lock lock(mutex_);
  duck::Addresses found;
  catalog::Version latest = version;
  const auto search = [&](const duck::RowBatch& rows, duck::Address address) {
    for (const catalog::Version stamp : rows.column(0).numbers()) {
      if (stamp > version) found.push_back(address);
      latest = std::max(latest, stamp);
      ++address;
    }
  };
  for (duck::Address start = start_for(access, position, version); start < access.end;
       start += kRowsPerStep) {
    access.table.scan({position}, {start, std::min(access.end, start + kRowsPerStep)}, search);
    if (found.size() > most_rows) return found;
  }
  remember(version, found.empty() ? access.end : found.front());
  remember(latest, access.end);
  return access.table.visible(found);
}

duck::Address StampIndex::start_for(const TableAccess& access, size_t position,
                                    catalog::Version version) {
  if (coverage_.still_valid(access, 1) == 0) starts_.clear();
  const auto later = starts_.upper_bound(version);
  const duck::Address known = later == starts_.begin() ? 0 : std::prev(later)->second;
  for (const duck::AddressRange group : access.table.row_groups()) {
    if (group.end <= known || group.start >= std::min(group.end, access.end)) continue;
    const auto bounds = group.start < known ? std::nullopt : access.table.bounds(position, group);
    if (!bounds || bounds->second > version) return std::max(known, group.start);
  }
  return access.end;
}

void StampIndex::remember(catalog::Version version, duck::Address address) {
  constexpr size_t kMostVersions = 64;
  starts_[version] = std::max(starts_[version], address);
  if (starts_.size() > kMostVersions) starts_.erase(starts_.begin());
}

}  // namespace ingot::storage
