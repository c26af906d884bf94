#pragma once

#include "base/type.h"

namespace ingot::sql {

/// The fields of a struct or a tuple, or the key and the value of a map. Empty for any other type.
Fields members_of(const Type& type);

}  // namespace ingot::sql
