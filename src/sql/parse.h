#pragma once

#include "sql/dialect.h"
#include "sql/tree.h"

/// The user's SQL to trees, through DuckDB's parser. The trees still mean what the dialect says.
namespace ingot::sql {

QueryPtr parse_query(const Fragment& text, Dialect dialect);
ExprPtr parse_expr(const Fragment& text, Dialect dialect);
/// What may follow FROM.
TablePtr parse_table(const Fragment& text, Dialect dialect);

}  // namespace ingot::sql
