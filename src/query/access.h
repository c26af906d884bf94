#pragma once

#include "query/prepare.h"

/// The limits on a confined query, one that may reach nothing outside the warehouse. DuckDB's own
/// switch for this would apply to all sessions. Also what a login sees of catalogs and histories.
namespace ingot::query {

/// Throws Denied for a table function that a confined query may not use.
void require_harmless_table(const sql::Expr& call, const access::Rights& rights, int64_t own_feed,
                            Offset offset);
/// Throws Denied for a scalar function that a confined query may not use.
void require_harmless_call(const sql::Expr& call, const access::Rights& rights);

/// Throws if the first part of a recursive CTE reads the CTE's own name, which DuckDB would take
/// for a file or for one of its own tables.
void require_own_rows(const sql::Cte& cte);

/// The catalog with the session's temporary objects, and without those that it may not see.
catalog::Catalog visible_part(Transaction& transaction, const Environment& environment);

/// Limits a query over the stored histories to the entries and the errors that the actor may see.
sql::QueryPtr with_visible_history(const sql::QueryPtr& query, const access::Rights& rights);

/// The same rows, but no outer condition is evaluated before this query's own. Otherwise a cast
/// that fails could quote a row that it leaves out.
sql::QueryPtr behind_barrier(const sql::QueryPtr& query);

}  // namespace ingot::query
