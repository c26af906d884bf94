#include "storage/index/key_index.h"

#include <bitset>

#include "base/ranges.h"
#include "duck/vectors/keys.h"

namespace ingot::storage {
namespace {

using duck::Address;
using duck::Addresses;
using duck::RowBatch;

std::vector<uint32_t> distinct_hashes(const RowBatch& keys) {
  std::vector<uint32_t> hashes = duck::hash_rows(keys);
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return hashes;
}

template <typename Visit>
void scan_hashes(const TableAccess& access, const IndexKey& key, duck::AddressRange range,
                 const Visit& visit) {
  access.table.scan(access.table.positions(key.columns), range,
                    [&](const RowBatch& rows, Address first) {
                      access.connection.activity().throw_if_cancelled();
                      visit(duck::hash_rows(key.of(access.connection, rows)), first);
                    });
}

// The row groups whose least and greatest values do not rule out every key.
std::vector<duck::AddressRange> row_groups_for(const TableAccess& access, const IndexKey& key,
                                               const RowBatch& keys) {
  std::vector<duck::AddressRange> groups = access.table.row_groups();
  for (auto& group : groups) group.end = std::min(group.end, access.end);
  std::erase_if(groups, [](const duck::AddressRange& group) { return group.start >= group.end; });
  const duck::Table::Positions positions = access.table.positions(key.columns);
  for (size_t i = 0; !key.values && groups.size() > 1 && i < keys.width(); ++i) {
    if (!keys.column(i).holds_integers() || keys.column(i).has_nulls()) continue;
    auto values = keys.column(i).integers();
    std::ranges::sort(values);
    std::erase_if(groups, [&](const duck::AddressRange& group) {
      const auto bounds = access.table.bounds(positions[i], group);
      if (!bounds) return false;
      const auto next = std::lower_bound(values.begin(), values.end(), bounds->first);
      return next == values.end() || *next > bounds->second;
    });
  }
  return groups;
}

// Deleted rows do not count against the quota, as a scan, unlike the index, would meet them on
// every search.
Addresses find_by_scan(const TableAccess& access, const IndexKey& key, const RowBatch& keys,
                       Quota& quota, size_t most_rows) {
  constexpr uint32_t kFilterBits = 1 << 18;
  const auto filter = std::make_unique<std::bitset<kFilterBits>>();
  std::unordered_map<uint32_t, size_t> counts;
  for (const uint32_t hash : distinct_hashes(keys)) {
    filter->set(hash % kFilterBits);
    counts[hash] = 0;
  }
  Addresses found;
  const auto search = [&](const std::vector<uint32_t>& hashes, Address first) {
    Addresses hits;
    for (size_t row = 0; row < hashes.size(); ++row) {
      if ((*filter)[hashes[row] % kFilterBits] && counts.contains(hashes[row]))
        hits.push_back(first + static_cast<Address>(row));
    }
    for (const Address hit : hits.empty() ? hits : access.table.visible(hits)) {
      if (++counts[hashes[hit - first]] <= quota.rows_per_key) {
        found.push_back(hit);
      } else {
        quota.is_exceeded = true;
      }
    }
  };
  for (const duck::AddressRange group : row_groups_for(access, key, keys)) {
    if (found.size() <= most_rows) scan_hashes(access, key, group, search);
  }
  return found;
}

}  // namespace

Addresses KeyIndex::find(const TableAccess& access, const IndexKey& key, const RowBatch& keys,
                         Quota& quota, size_t most_rows) {
  std::unique_lock lock(mutex_);
  if (!try_catch_up(access, key)) {
    lock.unlock();
    return find_by_scan(access, key, keys, quota, most_rows);
  }
  const std::vector<uint32_t> hashes = distinct_hashes(keys);
  for (const uint32_t hash : hashes) chains_.prefetch(hash);
  Addresses found;
  for (const uint32_t hash : hashes) {
    size_t count = 0;
    chains_.for_each(hash, [&](uint32_t row) {
      if (++count <= quota.rows_per_key) found.push_back(row);
      return count <= quota.rows_per_key && found.size() <= most_rows;
    });
    quota.is_exceeded = quota.is_exceeded || count > quota.rows_per_key;
  }
  std::ranges::sort(found);
  const Addresses seen = without_unseen(access, found);
  return found.size() > most_rows ? found : seen;
}

// A key that is updated again and again leaves a long chain of deleted rows, which this shortens.
Addresses KeyIndex::without_unseen(const TableAccess& access, const Addresses& found) {
  constexpr size_t kFewestWorthUnlinking = 8;
  Addresses seen = access.table.visible(found);
  if (found.size() - seen.size() >= kFewestWorthUnlinking) {
    Addresses unseen;
    std::ranges::set_difference(found, seen, std::back_inserter(unseen));
    chains_.unlink(access.table.dead(unseen));
  }
  return seen;
}

bool KeyIndex::try_catch_up(const TableAccess& access, const IndexKey& key) {
  chains_.truncate(coverage_.still_valid(access, chains_.size()));
  const auto rows = static_cast<size_t>(access.end);
  if (rows <= chains_.size()) return true;
  if (!is_wanted_again(access)) return false;
  if (rows > HashChains::kMostRows ||
      !access.cache.try_resize(access, *this, rows, rows * HashChains::kBytesPerRow)) {
    chains_ = {};
    access.cache.try_resize(access, *this, 0, 0);
    return false;
  }
  chains_.reserve(rows);
  scan_hashes(access, key, {static_cast<Address>(chains_.size()), access.end},
              [&](const std::vector<uint32_t>& hashes, Address /*first*/) {
                for (const uint32_t hash : hashes) chains_.prefetch(hash);
                for (const uint32_t hash : hashes) chains_.push(hash);
              });
  coverage_.extend(access);
  return true;
}

}  // namespace ingot::storage
