#pragma once

#include "duck/database.h"

namespace ingot::duck {

/// Whether a failed statement has left the connection's transaction fit only for a rollback.
bool is_aborted(Connection& connection);

/// Makes checkpoints of the connection's default database, if it is in memory, leave no gaps
/// between row addresses. Those of a warehouse's file leave none.
void keep_addresses_dense(Connection& connection);

}  // namespace ingot::duck
