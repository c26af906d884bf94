#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// A step that applies a plan::Limit to each partition of its rows.
Step limit_step(Run& run, const Plan& node, const Columns& layout, const Columns& partition);

}  // namespace ingot::exec::native
