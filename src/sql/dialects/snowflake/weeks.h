#pragma once

#include "sql/dialect.h"
#include "sql/tree.h"

namespace ingot::sql::dialects::snowflake {

/// Rewrites the calls that depend on `rules` in terms of weeks that start on Monday.
QueryPtr with_week_rules(const QueryPtr& query, const WeekRules& rules);

}  // namespace ingot::sql::dialects::snowflake
