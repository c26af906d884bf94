#pragma once

#include "catalog/catalog.h"
#include "sql/tree.h"

/// UPDATE, DELETE and MERGE as one query each, so that their rows are evaluated once.
namespace ingot::query {

/// The columns of such a query, besides the new values under their stored names.
namespace edit {
/// The address of the live row to remove; NULL for an insert.
inline constexpr const char* kAddress = "_address";
inline constexpr const char* kIdentity = "_row_identity";
/// Whether a row with the new values is written.
inline constexpr const char* kWrites = "_writes";
/// The CTE with a MERGE's source, and the alias of the target's physical table.
inline constexpr const char* kSource = "_merge_source";
inline constexpr const char* kTarget = "_t";
}  // namespace edit

/// Parses the statement of a REFRESH USING. Throws unless it inserts or merges into SELF.
sql::Write parse_write(const sql::Fragment& text, sql::Dialect dialect);
std::vector<sql::Cte> leading_ctes(const sql::Write& write, sql::Dialect dialect);

/// The query that gives a row for each row that an UPDATE, DELETE or MERGE changes. The
/// statement sees the `masked` columns through their masks, and those that it does not set keep
/// their stored values.
/// `rows` are the table's live rows, called edit::kTarget.
sql::QueryPtr edit_query(const catalog::Object& table, const sql::TablePtr& rows,
                         const sql::Write& write, sql::Dialect dialect, const Strings& masked = {});
/// A query that names every table that a write reads. It is not meant to be run.
sql::QueryPtr everything_read_by(const sql::Write& write, sql::Dialect dialect);

/// What a column gets when a statement gives it nothing.
sql::ExprPtr default_of(const catalog::Column& column);
/// Casts `value`, which may be the keyword DEFAULT, to the type of `column`.
sql::ExprPtr as_value_of(const catalog::Column& column, const sql::ExprPtr& value);

/// The name by which a statement refers to its target.
const std::string& alias_of(const sql::Target& target);
/// The name by which a MERGE's clauses refer to its source.
std::string source_alias_of(const sql::TableRef& source);

}  // namespace ingot::query
