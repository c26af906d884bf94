#pragma once

#include "access/rights.h"

namespace ingot::access {

/// The catalog as the actor may know it. An object that the actor does not see is left as a
/// nameless one that `is_hidden`, so that references to it still lead somewhere. A table whose rows
/// the actor may not count has a negative count.
catalog::Catalog visible_part(const Rights& rights, catalog::Catalog catalog);

/// Whether the actor reads all of the table's rows and values.
bool reads_whole(const Rights& rights, const Object& table);

}  // namespace ingot::access
