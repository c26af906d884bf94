#pragma once

#include "exec/native/pairs.h"

namespace ingot::exec::native {

/// Places in sorted order, from `start` up to and not including `end`.
struct Span {
  uint32_t start = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - start; }
  bool operator==(const Span&) const = default;
};

/// A batch's rows, by partition and then in order.
struct Sorted {
  /// The row at each place.
  Indexes rows;
  /// For each place, its partition, and the rows there that it ties with.
  std::vector<Span> partitions;
  std::vector<Span> peers;

  /// The place of each row.
  Indexes places() const;
};

/// A PARTITION BY and an ORDER BY.
class Sorter {
 public:
  Sorter(const Program& program, const Columns& partition, const sql::Ordering& order,
         const Columns& layout);
  Sorted operator()(const RowBatch& rows, const Scope& scope) const;

 private:
  RowBatch::Positions partition_;
  engine::Projection keys_;
  std::vector<duck::SortOrder> orders_;
};

}  // namespace ingot::exec::native
