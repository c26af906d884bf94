#pragma once

#include "query/prepare.h"

namespace ingot::query {

/// The rows of sys.indexes: what the warehouse keeps in memory to find and read rows fast.
sql::QueryPtr index_rows(Transaction& transaction);

}  // namespace ingot::query
