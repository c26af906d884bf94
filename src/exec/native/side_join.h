#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// A step for a left, semi, anti or ASOF join, whose left rows it is given.
Step side_join_step(Run& run, const Plan& node, const Columns& layout);

}  // namespace ingot::exec::native
