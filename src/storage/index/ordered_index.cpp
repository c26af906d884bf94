#include "storage/index/ordered_index.h"

#include <absl/container/btree_set.h>
#include <endian.h>

#include <cstring>
#include <numeric>
#include <utility>

#include "base/ranges.h"

namespace ingot::storage {
namespace {

using duck::Address;
using duck::Addresses;

/// Each row's sort key, by its address.
struct StoredKeys {
  std::string bytes;
  std::vector<size_t> ends{0};

  size_t size() const { return ends.size() - 1; }
  std::string_view of(uint32_t row) const {
    return std::string_view(bytes).substr(ends[row], ends[row + 1] - ends[row]);
  }
};

struct ByKey {
  using is_transparent = void;
  const StoredKeys* keys = nullptr;

  bool operator()(uint32_t a, uint32_t b) const {
    const int order = keys->of(a).compare(keys->of(b));
    return order != 0 ? order < 0 : a < b;
  }
  bool operator()(uint32_t a, std::string_view b) const { return keys->of(a) < b; }
  bool operator()(std::string_view a, uint32_t b) const { return a < keys->of(b); }
};

// Most comparisons are settled by the first bytes, which are sorted beside each row's number so
// that they are read in sequence.
std::vector<uint32_t> sorted_rows(const StoredKeys& keys, uint32_t first) {
  std::vector<uint32_t> rows(keys.size() - first);
  std::iota(rows.begin(), rows.end(), first);
  if (std::ranges::is_sorted(rows, ByKey{&keys})) return rows;
  struct Entry {
    std::array<uint64_t, 2> head;
    uint32_t row;
  };
  std::vector<Entry> entries;
  entries.reserve(keys.size() - first);
  for (uint32_t row = first; row < keys.size(); ++row) {
    std::array<uint64_t, 2> head{};
    const std::string_view key = keys.of(row);
    std::memcpy(head.data(), key.data(), std::min(key.size(), sizeof(head)));
    entries.push_back({{be64toh(head[0]), be64toh(head[1])}, row});
  }
  std::ranges::stable_sort(entries, [&](const Entry& a, const Entry& b) {
    if (a.head[0] != b.head[0]) return a.head[0] < b.head[0];
    return a.head[1] != b.head[1] ? a.head[1] < b.head[1] : keys.of(a.row) < keys.of(b.row);
  });
  return mapped(entries, std::mem_fn(&Entry::row));
}

Addresses in_address_order(Addresses addresses) {
  if (!std::ranges::is_sorted(addresses)) std::ranges::sort(addresses);
  return addresses;
}

// The `count`th visible row from `next` on, among those that pass `is_wanted`.
template <typename Iterator, typename Test>
std::optional<Address> visible_row(const duck::Table& table, Iterator next, const Iterator& end,
                                   size_t count, const Test& is_wanted) {
  for (size_t batch = count;; batch *= 2) {
    Addresses rows;
    for (; next != end && rows.size() < batch && is_wanted(*next); ++next) rows.push_back(*next);
    if (rows.empty()) return std::nullopt;
    const Addresses seen = table.visible(in_address_order(rows));
    if (seen.size() < count) {
      count -= seen.size();
      continue;
    }
    for (const Address row : rows) {
      if (std::ranges::binary_search(seen, row) && --count == 0) return row;
    }
  }
}

}  // namespace

struct OrderedIndex::Tree {
  StoredKeys keys;
  absl::btree_set<uint32_t, ByKey> rows{ByKey{&keys}};
};

OrderedIndex::OrderedIndex() : tree_(std::make_unique<Tree>()) {}
OrderedIndex::~OrderedIndex() = default;

bool OrderedIndex::try_catch_up(const TableAccess& access, const OrderedKey& key) {
  constexpr Address kRowsPerStep = 1 << 16;
  constexpr size_t kBytesPerRow = 16;
  constexpr size_t kRoomToGrow = 16;
  const std::scoped_lock lock(mutex_);
  // A failure on the way leaves the index empty.
  std::unique_ptr<Tree> tree = std::exchange(tree_, std::make_unique<Tree>());
  if (coverage_.still_valid(access, tree->keys.size()) < tree->keys.size())
    tree = std::make_unique<Tree>();
  StoredKeys& keys = tree->keys;
  const auto first = static_cast<uint32_t>(keys.size());
  const auto rows = static_cast<size_t>(access.end);
  while (keys.size() < rows) {
    const auto start = static_cast<Address>(keys.size());
    access.connection.activity().throw_if_cancelled();
    access.table.scan(access.table.positions(key.key.columns),
                      {start, std::min(access.end, start + kRowsPerStep)},
                      [&](const duck::RowBatch& chunk, Address /*first*/) {
                        const duck::SortKeys more(key.key.of(access.connection, chunk), key.orders);
                        for (size_t row = 0; row < chunk.rows(); ++row)
                          keys.ends.push_back(keys.bytes.append(more.bytes(row)).size());
                      });
    const size_t bytes = rows * (keys.bytes.size() / keys.size() + kBytesPerRow);
    if (rows > HashChains::kMostRows || !access.cache.try_resize(access, *this, rows, bytes)) {
      access.cache.try_resize(access, *this, 0, 0);
      return false;
    }
    if (first > 0) continue;
    keys.ends.reserve(rows + rows / kRoomToGrow);
    keys.bytes.reserve(keys.ends.capacity() * (keys.bytes.size() / keys.size()));
  }
  for (const uint32_t row : sorted_rows(keys, first)) tree->rows.insert(tree->rows.end(), row);
  tree_ = std::move(tree);
  return true;
}

std::optional<OrderedIndex::Row> OrderedIndex::step(const TableAccess& access,
                                                    std::string_view from, Direction direction,
                                                    size_t count, std::string_view prefix) const {
  const auto& rows = tree_->rows;
  const auto has_prefix = [&](uint32_t row) { return tree_->keys.of(row).starts_with(prefix); };
  const std::optional<Address> found =
      direction == Direction::Forward
          ? visible_row(access.table, rows.upper_bound(from), rows.end(), count, has_prefix)
          : visible_row(access.table, std::reverse_iterator(rows.lower_bound(from)), rows.rend(),
                        count, has_prefix);
  if (!found) return std::nullopt;
  return Row{std::string(tree_->keys.of(*found)), *found};
}

// Rows that are rewritten again and again leave many deleted ones, which this drops.
Addresses OrderedIndex::between(const TableAccess& access, std::string_view low,
                                std::string_view high, size_t most_rows) {
  constexpr size_t kRowsPerStep = 1 << 16;
  Addresses found;
  Addresses unseen;
  const auto end = tree_->rows.upper_bound(high);
  for (auto next = tree_->rows.lower_bound(low); next != end && found.size() <= most_rows;) {
    Addresses rows;
    for (; next != end && rows.size() < kRowsPerStep; ++next) rows.push_back(*next);
    rows = in_address_order(std::move(rows));
    const Addresses seen = access.table.visible(rows);
    append(found, seen);
    std::ranges::set_difference(rows, seen, std::back_inserter(unseen));
  }
  if (unseen.empty()) return in_address_order(std::move(found));
  for (const Address row : access.table.dead(in_address_order(std::move(unseen))))
    tree_->rows.erase(static_cast<uint32_t>(row));
  return in_address_order(std::move(found));
}

}  // namespace ingot::storage
