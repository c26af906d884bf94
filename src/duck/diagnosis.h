#pragma once

#include <string>

#include "base/error.h"
#include "base/text.h"

namespace ingot::duck {

/// Turns the text of a DuckDB error into an Error, with a kind, a hint and an offset into `sql`.
Error diagnose(const std::string& report, std::string_view sql = {});

/// Classifies an error by its text. DuckDB has no codes for these conditions, and a failure that
/// Ingot's own SQL raises, on any engine, can carry nothing but text.
Condition condition_in(std::string_view message);

}  // namespace ingot::duck
