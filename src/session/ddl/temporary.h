#pragma once

#include "session/statements.h"

namespace ingot::session {

/// The catalog::Object::session of what the statement makes.
catalog::SessionKey session_of(Context& context, const sql::Create& create);

/// Throws if the object cannot be temporary, or would outlast a temporary one that it reads.
void require_fitting_lifetime(Context& context, const sql::Create& create);
Error reads_temporary(const sql::Create& create, const Object& source);

}  // namespace ingot::session
