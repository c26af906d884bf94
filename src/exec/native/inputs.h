#pragma once

#include "exec/native/program.h"

/// Reading a plan's inputs: tables, earlier stages and the clock.
namespace ingot::exec::native {

/// The input's change, with its weights.
RowBatch change_of_input(Run& run, const Plan& input);
/// The rows of the input whose key is one of `keys`, and perhaps others.
RowBatch find_in_input(const Scope& scope, const Plan& input, const storage::IndexKey& key,
                       const RowBatch& keys);
/// The names under which the input's columns are stored. Empty for one that is not stored.
Strings stored_names(const Run& run, const Plan& input);

}  // namespace ingot::exec::native
