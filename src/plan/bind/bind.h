#pragma once

#include "plan/plan.h"

namespace ingot::plan {

/// The plan of a query that is resolved and translated, and that DuckDB accepts.
/// Throws an Unsupported error, whose message is the reason, for what plans cannot say.
PlanPtr bind(const sql::QueryPtr& query);

}  // namespace ingot::plan
