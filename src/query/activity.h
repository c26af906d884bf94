#pragma once

#include "query/prepare.h"

/// What is running in the warehouse, and stopping it from SQL.
namespace ingot::query {

/// The rows of sys.activity.
sql::QueryPtr activity_rows(Transaction& transaction, const access::Rights& rights);

/// Rewrites a call of SYSTEM$CANCEL_QUERY or pg_cancel_backend to the engine's own function.
sql::ExprPtr cancellation(const sql::Expr& call, const Environment& environment);

}  // namespace ingot::query
