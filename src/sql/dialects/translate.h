#pragma once

#include "sql/dialect.h"
#include "sql/types/typer.h"

namespace ingot::sql {

/// The inputs of `translate`, and the warnings that it produces.
struct Translation {
  Dialect dialect;
  Typer& typer;
  /// Whether a table that the query reads has a JSON column.
  bool reads_json = false;
  Strings warnings;
};

/// Rewrites a query whose tables are resolved, so that DuckDB gives the dialect's result. May bind
/// the query several times, to learn the types that rules depend on.
QueryPtr translate(const QueryPtr& written, Translation& translation);

/// An expression for `value` as text, which fails if that has more than `length` characters.
ExprPtr bounded_text(const ExprPtr& value, int64_t length);
/// An expression for the first `length` characters of `value`.
ExprPtr cut_text(const ExprPtr& value, int64_t length);

}  // namespace ingot::sql
