#pragma once

#include "duck/vectors/keys.h"
#include "storage/index/key_index.h"

namespace ingot::storage {

/// What rows are sorted by.
struct OrderedKey {
  IndexKey key;
  std::vector<duck::SortOrder> orders;
};

/// The addresses of a table's committed rows, in the order of their duck::SortKeys. It is for a
/// stage, which only the holder of its table's lock reads.
class OrderedIndex final : public CacheEntry {
 public:
  static constexpr Kind kKind = Kind::Index;
  enum class Direction { Backward, Forward };

  struct Row {
    std::string key;
    duck::Address address = 0;
  };

  OrderedIndex();
  ~OrderedIndex() override;

  /// Must succeed in a transaction before it uses the members below. Fails for lack of room.
  bool try_catch_up(const TableAccess& access, const OrderedKey& key);
  /// The visible row that lies `count` rows beyond all those with the key `from`. Unset if fewer
  /// than that have a key which begins with `prefix`.
  std::optional<Row> step(const TableAccess& access, std::string_view from, Direction direction,
                          size_t count, std::string_view prefix) const;
  /// The visible rows with keys from `low` through `high`. It stops once it has over `most_rows`.
  duck::Addresses between(const TableAccess& access, std::string_view low, std::string_view high,
                          size_t most_rows);

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace ingot::storage
