#pragma once

#include <functional>

#include "sql/types/typer.h"

namespace ingot::query {

/// Translates and binds a query.
using Probe = std::function<duck::ProbedTypes(const sql::QueryPtr&)>;

/// A Postgres client sends a parameter without a type as a quoted constant. DuckDB would round
/// '1.5' to the type of an integer beside it, and drop the era of a timestamp. This makes such
/// constants exact. `probe` is called only if there are any.
sql::QueryPtr with_typed_constants(const sql::QueryPtr& query, const Probe& probe);

/// The positions of the arguments that DuckDB casts to one common type.
std::vector<size_t> peers_in(const sql::Expr& node);

}  // namespace ingot::query
