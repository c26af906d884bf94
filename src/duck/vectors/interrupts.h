#pragma once

#include <duckdb.h>

namespace ingot::duck {

/// Lets the function's body call `throw_if_interrupted` while it waits for something.
void make_interruptible(duckdb_scalar_function function);

/// Throws if the statement that is calling such a function on this thread has been interrupted.
void throw_if_interrupted();

}  // namespace ingot::duck
