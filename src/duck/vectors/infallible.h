#pragma once

#include <duckdb.h>

namespace ingot::duck {

/// Registers a function that never raises an error. DuckDB applies only such a function inside a
/// scan, and its C interface marks every function as fallible.
void register_infallible(duckdb_connection connection, duckdb_scalar_function function);

}  // namespace ingot::duck
