#pragma once

#include "plan/build.h"

/// Lookalikes are values that compare equal and yet differ, as 0.0 and -0.0 do.
namespace ingot::plan {

/// For each column whose type has lookalikes, an expression that tells them apart.
Exprs discriminators(const Columns& columns, const ColumnTypes& types);

/// A correlated aggregate is not stored, so its old rows are recomputed to retract them, and must
/// have the same lookalikes each time. This writes its keys, MIN and MAX of such types as
/// ANY_VALUE, whose choice break_ties then determines.
PlanPtr lookalikes_as_any_value(const PlanPtr& root, ColumnTypes& types);

/// Whether a correlated part of the plan chooses between lookalikes in a way that no order
/// determines, as MODE does.
bool chooses_lookalikes_freely(const PlanPtr& root, const ColumnTypes& types);

}  // namespace ingot::plan
