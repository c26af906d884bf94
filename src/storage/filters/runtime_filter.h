#pragma once

#include "delta/execution_context.h"
#include "storage/transaction.h"

namespace ingot::storage {

/// Builds a cheap condition that every row passes that meets `matches` with some row of `keys`, a
/// stored relation. Null if there are too many keys, or none of a type that can be filtered by.
sql::ExprPtr runtime_filter_for(Transaction& transaction, const plan::PlanPtr& keys,
                                const delta::Matches& matches);

}  // namespace ingot::storage
