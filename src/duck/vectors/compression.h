#pragma once

#include "duck/database.h"

namespace ingot::duck {

/// To choose a column's compression, DuckDB compresses each row group by every method, which is a
/// large part of a bulk write. This makes the connection's database try the slowest methods on a
/// sample only.
void choose_compression_by_sample(Connection& connection);

}  // namespace ingot::duck
