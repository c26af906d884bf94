#pragma once

#include "catalog/catalog.h"
#include "sql/statements/statement.h"

/// In Postgres, a NUMERIC without a scale keeps every fraction, and an integer column refuses a
/// fraction that comes as text. Postgres clients are therefore warned where Ingot's column rounds.
namespace ingot::query {

/// The warning for storing `number` in the column. Unset if the number is kept exactly, or the
/// column was declared with a scale to round to.
std::optional<std::string> rounding_warning(const Field& column, std::string_view number);

/// The warnings for the constants of an INSERT, whose query has the columns `source`.
Strings rounding_warnings(const std::vector<catalog::Column>& targets, const Fields& source,
                          const sql::Insert& insert, sql::Dialect dialect);
/// The warnings for the constants that an UPDATE or a MERGE assigns.
Strings rounding_warnings(const catalog::Object& table, const sql::Write& write,
                          sql::Dialect dialect);

/// The warning for a statement that casts to a NUMERIC without digits; unset if it has no such
/// cast.
std::optional<std::string> bare_numeric_warning(const std::string& statement, sql::Dialect dialect);

}  // namespace ingot::query
