#pragma once

#include "duck/database.h"

/// DuckDB's own expressions and aggregates, evaluated on a batch without a statement.
///
/// Each is given as a query whose FROM clause is one row of typed NULLs, which stands for the
/// batch: `SELECT a + 1 FROM (SELECT NULL::INTEGER AS a)`. A connection binds a query once, with no
/// statistics, and keeps it. It must be in a transaction. A query with any other operator throws
/// `needs_statements`.
namespace ingot::duck {

/// The query's items for each row of `input`.
RowBatch project(Connection& connection, const std::string& query, const RowBatch& input);

/// The items of a query with aggregates and no GROUP BY, for each of `groups` groups. A group may
/// have no rows.
RowBatch aggregate(Connection& connection, const std::string& query, const RowBatch& input,
                   const Indexes& group_of_rows, size_t groups);

/// The type of the query's first item.
Type item_type(Connection& connection, const std::string& query);
/// The type in which the first item, a comparison, compares its operands. Unknown if that type is
/// not supported.
Type comparison_type(Connection& connection, const std::string& query);

}  // namespace ingot::duck
