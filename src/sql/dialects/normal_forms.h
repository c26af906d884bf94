#pragma once

#include "sql/dialect.h"
#include "sql/tree.h"

namespace ingot::sql::dialects {

/// The expression in simpler terms of its own dialect, for which there are rules. Most stay as they
/// are.
ExprPtr in_normal_form(const ExprPtr& node, Dialect dialect);

}  // namespace ingot::sql::dialects
