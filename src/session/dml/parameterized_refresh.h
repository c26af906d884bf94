#pragma once

#include "session/statements.h"

/// REFRESH of a dynamic table that reads SESSION_CONFIGS().
namespace ingot::session {

/// Whether the statement gives such a table parameters or a partition. If not, a refresh of it uses
/// those of its last one.
bool gives_parameters(Context& context, const sql::Refresh& statement);

/// Refreshes the table's sources, and then the table.
std::vector<refresh::Refreshed> refresh_with_parameters(Context& context,
                                                        const sql::Refresh& statement);

}  // namespace ingot::session
