#pragma once

#include "exec/native/ordering.h"

namespace ingot::exec::native {

/// Gives a window function's value at each place. Unset if a statement would be faster.
using WindowFunction =
    std::function<std::optional<duck::Column>(const RowBatch&, const Sorted&, const Scope&)>;

/// Null for a call with no native form. `result` is the call's column.
WindowFunction window_function(const Program& program, const ExprPtr& call, ColumnId result,
                               const Columns& layout);

}  // namespace ingot::exec::native
