#pragma once

#include "base/type.h"
#include "sql/tree.h"

namespace ingot::sql {

/// `value`, which is of `type`, with the sign taken off each NaN, also inside lists, structs and
/// maps.
ExprPtr with_unsigned_nan(const ExprPtr& value, const Type& type);

}  // namespace ingot::sql
