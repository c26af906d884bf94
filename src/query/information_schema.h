#pragma once

#include "query/prepare.h"

namespace ingot::query {

/// The rows of a view of information_schema, by its name in lower case; null if there is none.
sql::QueryPtr information_view(const catalog::Catalog& catalog, const std::string& name,
                               ObjectId database, const Environment& environment);

}  // namespace ingot::query
