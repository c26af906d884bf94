#pragma once

#include "delta/change.h"
#include "plan/stages.h"
#include "storage/writer.h"

/// Given the changes in a plan's inputs, works out the change in each stage and in the result.
namespace ingot::exec {

namespace native {
class Program;
}

/// The stage column that has the Job::stamp of the refresh that wrote the row.
inline constexpr const char* kStageStamp = "_refresh";

/// The state of a table's inputs at one end of a refresh.
struct Instant {
  catalog::Frontier frontier;
  Time time;
};

/// One refresh of one dynamic table's stages.
struct Job {
  catalog::ObjectId table = 0;
  const plan::StagedPlan& plan;
  /// The stored names of each stage's columns.
  const std::vector<Strings>& stage_columns;
  /// Where the native executor keeps what it has compiled from the plan.
  std::shared_ptr<native::Program>& program;
  Instant from;
  Instant to;
  /// Marks the stage rows that this refresh writes. Larger than that of any earlier refresh of the
  /// table.
  int64_t stamp = 0;
  /// Roughly how many rows of the inputs changed between `from` and `to`.
  int64_t changed_rows = 0;
  /// Whether this process has written the table before, and so is likely to do it again.
  bool is_repeated = false;
  /// Whether the caller prefers a full refresh to recomputing most of a stage.
  bool may_decline = false;
};

/// Where the change in a plan's result is written. The members are as in storage::Rows.
struct Target {
  storage::Writer& writer;
  std::vector<int> stored_columns;
  storage::ColumnValues stamps;
};

struct Outcome {
  catalog::RefreshExecutor executor = catalog::RefreshExecutor::Sql;
  /// Why statements were run; empty if none was.
  std::string statements_reason;
  /// How many rows each stage has now.
  std::vector<int64_t> stage_rows;
  bool has_changed_stages = false;
  /// Set if nothing was written, as Job::may_decline allows. `statements_reason` says why.
  bool is_declined = false;
};

/// Why the native executor will not be tried on a change of this size; empty if it will.
std::string reason_for_statements(storage::Connection& connection, const plan::StagedPlan& plan,
                                  int64_t changed_rows);
/// Updates every stage by the inputs' changes, and applies the change in the result, on the
/// executor that suits the job. The transaction must have locked the table.
Outcome propagate(storage::Transaction& transaction, const Job& job, const Target& target);

/// What a plan::ClockScan reads: one row with the time in its one column.
plan::PlanPtr clock_row(const plan::Columns& columns, Time now);

}  // namespace ingot::exec
