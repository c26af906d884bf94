#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace ingot {

/// A multimap from a hash to row numbers, which are added in order from zero. Rows are chained
/// through flat arrays, at about ten bytes each; a library's multimap takes four times that.
class HashChains {
 public:
  static constexpr uint32_t kMostRows = UINT32_MAX - 2;
  static constexpr size_t kBytesPerRow = 12;

  size_t size() const { return entries_.size(); }

  void reserve(size_t rows) {
    if (rows > entries_.capacity()) entries_.reserve(rows + rows / 4);
    if (rows > 2 * heads_.size()) rehash(std::bit_ceil(rows / 2 + 1));
  }

  /// Adds the next row. `reserve` must have made room for it.
  void push(uint32_t hash) {
    uint32_t& head = heads_[bucket(hash)];
    entries_.push_back({hash, head});
    head = static_cast<uint32_t>(entries_.size() - 1);
  }

  void prefetch(uint32_t hash) const { __builtin_prefetch(&heads_[bucket(hash)]); }

  /// Calls `visit` with each row that has the hash, newest first, until it returns false.
  template <typename Visit>
  void for_each(uint32_t hash, const Visit& visit) const {
    for (uint32_t row = heads_[bucket(hash)]; row != kEnd; row = entries_[row].next) {
      if (entries_[row].hash == hash && !visit(row)) return;
    }
  }

  /// Makes `for_each` skip the rows, whose numbers stay taken. They must be in rising order.
  void unlink(const std::vector<int64_t>& rows) {
    for (const int64_t row : rows) {
      if (static_cast<size_t>(row) >= size() || entries_[row].next == kUnlinked) continue;
      // A chain has the newest row first, and `row` is the oldest one to unlink from it, so one
      // walk finds them all.
      for (uint32_t* link = &heads_[bucket(entries_[row].hash)]; *link != kEnd && *link >= row;) {
        Entry& entry = entries_[*link];
        if (std::ranges::binary_search(rows, static_cast<int64_t>(*link))) {
          *link = entry.next;
          entry.next = kUnlinked;
        } else {
          link = &entry.next;
        }
      }
    }
  }

  /// Forgets all but the first `rows` rows.
  void truncate(size_t rows) {
    for (; size() > rows; entries_.pop_back()) {
      const Entry& last = entries_.back();
      if (last.next != kUnlinked) heads_[bucket(last.hash)] = last.next;
    }
  }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  static constexpr uint32_t kUnlinked = UINT32_MAX - 1;

  struct Entry {
    uint32_t hash;
    uint32_t next;
  };

  size_t bucket(uint32_t hash) const { return hash & (heads_.size() - 1); }

  void rehash(size_t buckets) {
    heads_.assign(buckets, kEnd);
    for (uint32_t row = 0; row < size(); ++row) {
      Entry& entry = entries_[row];
      if (entry.next == kUnlinked) continue;
      entry.next = heads_[bucket(entry.hash)];
      heads_[bucket(entry.hash)] = row;
    }
  }

  std::vector<Entry> entries_;
  std::vector<uint32_t> heads_{kEnd};
};

}  // namespace ingot
