#pragma once

#include "base/hash_chains.h"
#include "duck/vectors/row_batch.h"

/// Hashing, grouping and sorting the rows of a batch.
namespace ingot::duck {

/// Rows that SQL finds equal have the same hash, if their columns have the same types.
std::vector<uint32_t> hash_rows(const RowBatch& rows);

/// How rows are compared. NULL always equals NULL, and NaN equals NaN.
enum class Equality {
  Sql,
  /// Also tells 0.0 from -0.0, and '1 day' from '24 hours'.
  Exact,
};

/// The rows of a batch, grouped by all their columns. Groups are numbered in order of appearance.
class Groups {
 public:
  Groups(const RowBatch& rows, Equality equality);

  size_t size() const { return first_rows_.size(); }
  /// The group of each row.
  const Indexes& of_rows() const { return of_rows_; }
  const Indexes& first_rows() const { return first_rows_; }
  /// The group that each row of `others` would fall in, or kNoRow. The types must be the same.
  Indexes find(const RowBatch& others) const;

 private:
  struct Keys;

  Equality equality_;
  std::shared_ptr<const Keys> keys_;
  HashChains chains_;
  Indexes of_rows_;
  Indexes first_rows_;
};

struct SortOrder {
  bool descending = false;
  bool nulls_first = false;
};

/// DuckDB's sort keys for the rows of a batch, which has one column for each order.
class SortKeys {
 public:
  SortKeys(const RowBatch& rows, const std::vector<SortOrder>& orders);

  /// Negative if row `a` comes first, and zero for peers.
  int compare(uint32_t a, uint32_t b) const;
  /// Keys compare as these bytes do. A key begins with that of the row's first columns alone.
  std::string_view bytes(size_t row) const { return bytes_[row]; }
  /// The rows by their group, and within a group by their keys.
  Indexes sorted(const Indexes& groups) const;

 private:
  std::optional<Column> keys_;
  std::vector<std::string_view> bytes_;
};

}  // namespace ingot::duck
