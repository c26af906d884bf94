#pragma once

#include "delta/change.h"
#include "sql/build.h"

namespace ingot::delta {

/// Before or after the change that a refresh applies.
enum class Moment { Old, New };

/// An equi-join condition: `value`, over the rows being read, must equal `key`, over the key rows.
struct Match {
  ExprPtr value;
  ExprPtr key;
  bool null_matches_null = false;

  ExprPtr condition() const { return (null_matches_null ? sql::same : sql::equal)(value, key); }
};
using Matches = std::vector<Match>;

/// What the delta rules need from an engine during one refresh.
class ExecutionContext {
 public:
  virtual ~ExecutionContext() = default;

  /// The rows and the change of an input: a Scan, StageScan or ClockScan.
  virtual PlanPtr rows_at(const plan::Plan& input, Moment moment) = 0;
  virtual Change change_of(const plan::Plan& input) = 0;

  /// Materializes `rows` now, as a scratch relation with the same columns. Null if there are none.
  virtual PlanPtr store(const PlanPtr& rows) = 0;
  /// Consolidates `change`, and materializes it as `store` does.
  virtual PlanPtr store_consolidated(const Change& change) = 0;
  /// The subset of `columns` that are NULL in some row.
  virtual plan::ColumnSet columns_with_nulls(const PlanPtr& rows, const Columns& columns) = 0;
  /// A cheap condition for a scan, true for every row that can meet `matches` with `keys`, and
  /// perhaps for others. Null if none is available.
  virtual ExprPtr runtime_filter(const PlanPtr& keys, const Matches& matches) = 0;
  /// The size from which an input is large. Reading fewer rows costs less than the statements of a
  /// semi-join reduction.
  virtual int64_t large_row_count() const = 0;

  /// A stage's stored rows before its update, with each row's address in the extra column
  /// `address`.
  virtual PlanPtr addressed_rows(size_t stage, ColumnId address) = 0;
  /// Deletes `leaving`, a subset of `addressed_rows`, and inserts `arriving`. Either may be null.
  virtual void update_stage(size_t stage, const PlanPtr& leaving, ColumnId address,
                            const PlanPtr& arriving) = 0;
};

}  // namespace ingot::delta
