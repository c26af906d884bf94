#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// Whether the node is a left join that is neither lateral nor ASOF.
bool is_plain_left_join(const Plan& node);

/// A step for a left, semi, anti or ASOF join, whose left rows it is given.
Step side_join_step(Run& run, const Plan& node, const Columns& layout);

}  // namespace ingot::exec::native
