#pragma once

#include <optional>
#include <string>

#include "base/type.h"

/// Values as the text of constants, for the variables in users' statements.
namespace ingot::sql {

/// A constant that reads as `value` in every dialect.
std::string string_literal(const std::string& value);

/// Like `string_literal` for a value of any type, given as DuckDB's text for it.
std::string typed_literal(const std::optional<std::string>& value, const Type& type);

}  // namespace ingot::sql
