#pragma once

#include "base/type.h"
#include "sql/cursor.h"
#include "sql/mapped_text.h"
#include "sql/tree.h"

namespace ingot::sql {

inline constexpr const char* kPostgresVersion = "14.0";

/// Gives a query Postgres's column names, and rewrites its set-returning functions. Runs before
/// names are resolved.
QueryPtr with_postgres_shape(const QueryPtr& query);

/// The name that Postgres gives to an item of a SELECT.
std::string postgres_label(const Expr& item);

/// Gives those names to the fields of `query`, as far as its stars leave their places known.
void give_postgres_labels(const Query& query, Fields& fields);

/// What is inside any casts, which drivers put around their parameters.
ExprPtr without_casts(const ExprPtr& value);

/// For the token pass: consumes Postgres-only syntax, writes it in a form that DuckDB parses, and
/// returns whether there was any. `owner` is the word before the innermost open bracket.
bool postgres_spelling(Cursor& in, const std::string& owner, MappedText& out);

/// Consumes a type that DuckDB would read differently, and returns it in DuckDB's spelling. Unset
/// for any other type.
std::optional<std::string> postgres_type(Cursor& in);

/// Replaces `pg_catalog.` before functions and types with spaces, so that offsets stay valid.
std::string without_pg_qualifiers(const std::string& text, Dialect dialect);

/// Converts a date or timestamp from a Postgres client to the form that DuckDB reads, in which the
/// era comes right after the date, and a date alone has no offset.
std::string date_for_duckdb(const std::string& text);

}  // namespace ingot::sql
