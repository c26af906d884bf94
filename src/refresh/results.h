#pragma once

#include "engine/writer.h"
#include "refresh/compile.h"

/// From a definition's result to its table's rows.
namespace ingot::refresh {

/// `result` has the columns of the plan's result first. Stamps are taken at `now`.
engine::Rows rows_of(const catalog::Object& table, const IncrementalPlan& plan,
                     const plan::PlanPtr& result, Time now);

/// A writer that leaves alone the rows that are frozen at `now`.
engine::Writer unfrozen_writer(Transaction& transaction, const catalog::Object& table, Time now);
/// The table's FROZEN WHERE at `now`, over its stored names; null if it has none.
sql::ExprPtr frozen_condition(Transaction& transaction, const catalog::Object& table, Time now);

}  // namespace ingot::refresh
