#pragma once

#include <map>

#include "query/postgres/untyped_constants.h"

namespace ingot::query {

/// `_parameter(n)` stands for a $n whose type is to be inferred.
inline constexpr const char* kParameter = "_parameter";

/// Replaces each such call by NULL, and adds to `types` the type that its place implies, if any.
sql::QueryPtr without_parameters(const sql::QueryPtr& query, const Probe& probe,
                                 std::map<int, Type>& types);

}  // namespace ingot::query
