#pragma once

#include "query/prepare.h"

/// What is running in the warehouse, and stopping it from SQL.
namespace ingot::query {

/// The rows of sys.activity.
sql::QueryPtr activity_rows(Transaction& transaction, const access::Rights& rights);

/// A call of SYSTEM$CANCEL_QUERY or pg_cancel_backend, as one of the function that does it.
sql::ExprPtr cancellation(const sql::Expr& call, const Environment& environment);

}  // namespace ingot::query
