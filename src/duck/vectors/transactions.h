#pragma once

#include "duck/database.h"

namespace ingot::duck {

/// Whether a failed statement has left the connection's transaction fit only for a rollback.
bool is_aborted(Connection& connection);

/// Lets the transaction go on after a failed statement, whose writes the caller must undo. Returns
/// false if DuckDB has already rolled it back.
bool resume(Connection& connection);

/// Makes checkpoints of the connection's default database, if it is in memory, leave no gaps
/// between row addresses. Those of a warehouse's file leave none.
void keep_addresses_dense(Connection& connection);

/// Makes the rows that were appended through a Table visible to the transaction's statements.
void flush_appended_rows(Connection& connection);
/// Connection::commit, but cheaper. No other commit that writes, and no checkpoint, may run
/// meanwhile.
void commit_alone(Connection& connection);
void roll_back(Connection& connection);

}  // namespace ingot::duck
