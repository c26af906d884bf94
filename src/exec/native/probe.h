#pragma once

#include "exec/native/program.h"

namespace ingot::exec::native {

/// A step that joins its rows with those of a plan's input, which it looks up by the equalities in
/// `conditions`. Takes out of `conditions` those that it tests.
Step probe_step(Run& run, const PlanPtr& input, const Columns& layout, Exprs& conditions);

/// The type in which a comparison over the columns `layout` compares its operands. Unknown if they
/// cannot be hashed or sorted in it.
Type comparison_type(Run& run, const ExprPtr& comparison, const Columns& layout);

/// The type of an expression over a batch.
Type type_of(Run& run, const ExprPtr& value, const Columns& layout);

}  // namespace ingot::exec::native
