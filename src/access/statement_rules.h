#pragma once

#include "access/rights.h"

namespace ingot::access {

/// Throws unless the actor may run the statement on the objects that it names, as `names` has them.
/// The queries in it are checked when they are resolved.
void authorize(const Rights& rights, const catalog::Catalog& names, const catalog::SearchPath& path,
               const sql::Statement& statement, sql::Dialect dialect);

}  // namespace ingot::access
