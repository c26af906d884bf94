#pragma once

#include "sql/tree.h"

namespace ingot::sql {

/// Rewrites each SELECT that has a CONNECT BY as a recursive CTE.
QueryPtr with_hierarchies_as_recursion(const QueryPtr& query);

}  // namespace ingot::sql
