#pragma once

#include "project/step.h"

namespace ingot::project {

/// Gives the step's objects and columns their new names, where they still have their former ones.
/// They keep their ids, and so their rows, history and load records. Returns a line for each rename
/// that the user has asked for.
Strings apply_renames(storage::Transaction& transaction, const Step& step);

}  // namespace ingot::project
