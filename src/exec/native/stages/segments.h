#pragma once

#include "exec/native/stages/window_reach.h"

namespace ingot::exec::native {

/// A run of one partition's rows, by their sort keys, and the keys of its Zone::Anchor and its
/// Zone::Check. It has no anchor if its core starts the partition, and no check if it ends it.
struct Segment {
  std::string low;
  std::optional<std::string> anchor;
  std::optional<std::string> check;
  std::string high;
  /// The last of the changed rows in it.
  uint32_t last_change = 0;

  Zone zone_of(std::string_view key) const;
};

/// The sort keys of a window's rows: their partition, and then SegmentedWindow::order.
class SegmentKeys {
 public:
  /// Unset if a RANGE frame is over values that wrap around, as times of day do.
  static std::optional<SegmentKeys> of(Run& run, size_t stage, const SegmentedWindow& window);

  /// In the members below, `rows` begins with the columns of the stage's input.
  duck::SortKeys of_rows(Run& run, const RowBatch& rows) const;
  duck::SortKeys of_partitions(const RowBatch& rows) const;
  /// For each row, a key at least as far away as every distance of the reach.
  Strings beyond(Run& run, const RowBatch& rows, const Reach& reach,
                 storage::OrderedIndex::Direction direction) const;

  storage::OrderedKey index;

 private:
  const plan::Stage* stage_ = nullptr;
  Exprs values_;
  Type ordered_type_;
  engine::Projection projection_;
};

/// Finds the segments that hold a change, in a stage's ordered index.
class SegmentFinder {
 public:
  /// `change` has one row for each of its keys, in their order.
  SegmentFinder(Run& run, size_t stage, const SegmentedWindow& window, const SegmentKeys& keys,
                storage::OrderedIndex& index, RowBatch change);

  /// In order, and apart from each other.
  std::vector<Segment> segments() const;
  /// Makes the core around each of the `changes` reach that many more `rows`.
  void lengthen(const Indexes& changes, const std::vector<int64_t>& rows);
  /// Extends the core around `change` to the next change in its partition, or else to the
  /// partition's end.
  void lengthen_to_next(uint32_t change);

 private:
  using Direction = storage::OrderedIndex::Direction;
  using Edges = std::vector<std::optional<storage::OrderedIndex::Row>>;

  Edges past(const RowBatch& rows, const Reach& reach, const std::vector<int64_t>& more_rows,
             Direction direction);
  void find_ends(const Indexes& changes, const std::vector<int64_t>& more_rows,
                 Direction direction);

  Run& run_;
  size_t stage_;
  const SegmentedWindow& window_;
  const SegmentKeys& keys_;
  storage::OrderedIndex& index_;
  storage::TableReader reader_;
  RowBatch change_;
  /// The segment that each changed key needs by itself.
  std::vector<Segment> ranges_;
};

}  // namespace ingot::exec::native
