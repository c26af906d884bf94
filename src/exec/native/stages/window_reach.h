#pragma once

#include "exec/native/aggregate.h"

namespace ingot::exec::native {

/// How far from its own row a window function reads, in one direction.
struct Reach {
  int64_t rows = 0;
  /// The distances of RANGE frames.
  Exprs distances;
};

/// A row's role in its segment, which is a run of a partition's rows around some changes.
enum class Zone : int64_t {
  /// Rows at either end, which are only read.
  Context,
  /// The last rows before the changes whose values stay. Running values are continued from theirs.
  Anchor,
  /// Rows whose values are computed again.
  Core,
  /// The last rows of the core. If their running values stay, so do those of all later rows.
  Check,
};

/// How the calls of a plan::Window are computed for a segment, and not for its whole partition.
/// A call has a bounded frame, or is a running value, which covers all rows up to its own, or is
/// an extreme or the last value of the whole partition, which most changes leave as it is.
struct SegmentedWindow {
  /// Unset if some call needs the whole partition.
  static std::optional<SegmentedWindow> of(Program& program, const Plan& window);

  /// The start of the order of every call that needs one. Segments never part rows that tie in it.
  sql::Ordering order;
  Reach before;
  Reach after;

  /// The columns that label each row with the number of its segment and its Zone.
  ColumnId segment = 0;
  ColumnId zone = 0;
  /// The calls to evaluate over each segment's labelled rows.
  plan::Assignments local_calls;
  /// Aggregates over each segment's anchor, as it is stored and as `local_calls` compute it.
  plan::Assignments stored_seeds;
  plan::Assignments local_seeds;
  /// Aggregates over all of each segment's rows, before and after the change.
  plan::Assignments old_summary;
  plan::Assignments new_summary;
  /// Each of the window's values, from all the above.
  Exprs results;
  /// Conditions on the summaries, under which a segment leaves its partition's other rows as they
  /// are.
  Exprs assumptions;
  /// The columns of the running values.
  Columns running;
  /// Whether a running value is a sum, a count or a rank. A difference in one of those lasts until
  /// the next change.
  bool has_totals = false;
};

}  // namespace ingot::exec::native
