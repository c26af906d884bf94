#pragma once

#include "session/statements.h"

/// Tells the user what the checks find in a dynamic table.
namespace ingot::session {

/// Checks a table that has just been created. Throws for a finding that is an error.
void report_findings(Context& context, ObjectId table, Offset offset);
void report_fan_outs(Context& context, ObjectId table, Offset offset);
/// Warns if the query has carried protected columns into a new table that does not protect them.
void report_exposures(Context& context, const Object& table, const sql::Fragment& query);

}  // namespace ingot::session
