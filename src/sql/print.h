#pragma once

#include "sql/command.h"
#include "sql/mapped_text.h"

/// Trees to DuckDB's SQL. Nothing else writes SQL text.
namespace ingot::sql {

MappedText print(const Command& command);
/// Without the expression's own alias, so equal text means an equal expression.
std::string to_sql(const ExprPtr& expr);
std::string quote_name(std::string_view name);
std::string quote_string(std::string_view value);

}  // namespace ingot::sql
