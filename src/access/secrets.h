#pragma once

#include "sql/dialect.h"

namespace ingot::access {

/// A statement as a history may show it. If it may hold a password or another credential, its
/// strings and comments are blanked. So is the condition of an ERASE.
std::string without_secrets(const std::string& text, sql::Dialect dialect);

}  // namespace ingot::access
