#pragma once

#include "sql/tree.h"

namespace ingot::sql {

/// Marks as recursive each CTE that is a UNION ALL, and reads its own name after its first branch.
/// Snowflake needs no RECURSIVE for that.
QueryPtr with_implied_recursion(const QueryPtr& query);

}  // namespace ingot::sql
