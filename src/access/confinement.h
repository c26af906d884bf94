#pragma once

#include "sql/statements/statement.h"

namespace ingot::access {

/// Throws Denied for a statement that reaches outside the warehouse, as no client of the server
/// may. The checks on queries are in query/access.h.
void require_inside(const sql::Statement& statement, sql::Dialect dialect);

}  // namespace ingot::access
