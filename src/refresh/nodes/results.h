#pragma once

#include "refresh/compile/compile.h"
#include "storage/writer.h"

/// Turning a definition's result into its table's rows.
namespace ingot::refresh {

/// Maps `result`, which starts with the columns of the plan's result, to the table's columns.
/// Columns that are computed from the clock use `now`.
storage::Rows rows_of(const catalog::Object& table, const IncrementalPlan& plan,
                      const plan::PlanPtr& result, Time now);

/// A writer that leaves alone the rows that are frozen at `now`.
storage::Writer unfrozen_writer(Transaction& transaction, const catalog::Object& table, Time now);
/// The table's FROZEN WHERE at `now`, over its stored names; null if it has none.
sql::ExprPtr frozen_condition(Transaction& transaction, const catalog::Object& table, Time now);

/// Whether a row lies outside the partition that was last refreshed, by its stored names.
sql::ExprPtr outside_partition(const catalog::Object& table);

}  // namespace ingot::refresh
