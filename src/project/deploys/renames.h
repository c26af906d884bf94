#pragma once

#include "project/definitions.h"
#include "project/step.h"

namespace ingot::project {

/// Gives the step's objects and columns their new names, where they still have their former ones,
/// and their former names where the step is from before a rename. They keep their ids, and so their
/// rows, history and load records. Returns a line for each rename. `steps` are those of the run.
Strings apply_renames(storage::Transaction& transaction, const Step& step, const Steps& steps,
                      RowPolicy policy);

/// Marks the step's column renames as done, once its tables are defined.
void record_renames(storage::Transaction& transaction, const Step& step);

}  // namespace ingot::project
