#pragma once

#include "session/statements.h"

namespace ingot::session {

/// The rows of a SHOW that no system view has; null for any other.
sql::QueryPtr listing_of_catalog(Context& context, const sql::Show& show);

/// Whether the stream has lost its source, or changes that it has not given yet.
bool is_stale(const catalog::Catalog& catalog, const Object& stream);

}  // namespace ingot::session
