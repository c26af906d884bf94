#pragma once

#include <string>

#include "base/error.h"
#include "base/text.h"

namespace ingot::duck {

/// Turns the text of a DuckDB error into a cause, a hint and a place.
Error diagnose(const std::string& report);

}  // namespace ingot::duck
