#pragma once

#include "sql/tree.h"

namespace ingot::query {

/// For `(a, b) IN (SELECT ...)`, the same condition in a form that DuckDB 1.5.6 gets right: it
/// takes (1, 1) and (2, NULL) for possibly equal. Any other expression stays as it is.
sql::ExprPtr with_standard_nulls(const sql::ExprPtr& condition);

}  // namespace ingot::query
