#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// A step that adds the columns of a plan::Window, whose partition it extends with `more_keys`. It
/// must be given whole partitions.
Step window_step(Run& run, const Plan& node, const Columns& layout, const Columns& more_keys);

}  // namespace ingot::exec::native
