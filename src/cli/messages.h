#pragma once

#include "session/project.h"

namespace ingot::cli {

/// "<label>: <message>", the place with its line and a caret, and the hint.
std::string format_message(const std::string& label, const std::string& message,
                           const std::string& hint,
                           const std::optional<session::Place>& place = std::nullopt);
std::string format_finding(const session::Finding& finding,
                           const std::optional<session::Place>& place = std::nullopt);

}  // namespace ingot::cli
