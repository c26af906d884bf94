#pragma once

#include "query/prepare.h"

namespace ingot::query {

/// The rows of sys.query_history or sys.login_history; null for any other name. Without MONITOR on
/// the account, users get their own entries.
sql::QueryPtr audit_view(Transaction& transaction, const std::string& name,
                         const access::Rights& rights);

/// The rows of Snowflake's QUERY_HISTORY and LOGIN_HISTORY functions; null for any other call.
sql::QueryPtr audit_function(Transaction& transaction, const sql::Expr& call,
                             const Environment& environment);

}  // namespace ingot::query
