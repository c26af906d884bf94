#pragma once

#include "query/prepare.h"

namespace ingot::query {

/// The rows of a view of information_schema, by its name in lower case; null if there is none.
sql::QueryPtr information_view(const catalog::Catalog& catalog, const std::string& name,
                               ObjectId database, const Environment& environment);

/// Makes the columns that hold objects' names compare in any case. Snowflake stores such names in
/// capitals, and Ingot as they were written.
sql::QueryPtr with_names_in_any_case(sql::Query rows);

}  // namespace ingot::query
