#pragma once

#include "exec/native/program.h"

/// The operators that turn one row into many.
namespace ingot::exec::native {

/// A step that adds the columns of a plan::Expand.
Step expand_step(Run& run, const Plan& node, const Columns& layout);
/// A step that joins each row with a plan::Generate which reads its columns.
Step generate_step(Run& run, const PlanPtr& node, const Columns& layout);

}  // namespace ingot::exec::native
