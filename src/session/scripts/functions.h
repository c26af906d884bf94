#pragma once

#include "session/statements.h"

namespace ingot::session {

/// Answers RESULT_SCAN, GET_DDL and their like for the statement that is running.
std::shared_ptr<query::SessionFunctions> session_functions_of(Context& context);

}  // namespace ingot::session
