#pragma once

#include "query/prepare.h"

namespace ingot::query {

/// The rows of sys.tasks and of sys.task_history.
sql::QueryPtr task_rows(const catalog::Catalog& catalog, ObjectId database);
sql::QueryPtr task_history_rows(const catalog::Catalog& catalog, ObjectId database);

/// The rows of TASK_HISTORY or TASK_DEPENDENTS; null for any other call.
sql::QueryPtr task_function(Transaction& transaction, const sql::Expr& call,
                            const Environment& environment);

}  // namespace ingot::query
