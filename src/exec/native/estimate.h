#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// About how many rows of `node` have given values in `keys`. With no keys, that is all its rows.
double rows_per_key(Run& run, const Plan& node, const plan::ColumnSet& keys);

}  // namespace ingot::exec::native
