#pragma once

#include <map>
#include <string>

#include "sql/dialect.h"

namespace ingot::session {

/// The statement with each $name replaced by its value, and each IDENTIFIER(...) by its name.
std::string with_variables(const std::string& statement,
                           const std::map<std::string, std::string>& variables,
                           sql::Dialect dialect);

}  // namespace ingot::session
