#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// For a plan::Dependent on the clock or on uncorrelated subqueries, over a large input: the old
/// rows of that input whose value has changed, found by one statement. Unset for other nodes.
std::optional<RowBatch> crossing_rows(Run& run, const Plan& node);

}  // namespace ingot::exec::native
