#pragma once

#include "sql/tree.h"

namespace ingot::sql::dialects::snowflake {

/// Rewrites CONDITIONAL_TRUE_EVENT and CONDITIONAL_CHANGE_EVENT as running counts. Where such a
/// count reads another window function, its SELECT becomes two.
QueryPtr with_events_counted(const QueryPtr& query);

}  // namespace ingot::sql::dialects::snowflake
