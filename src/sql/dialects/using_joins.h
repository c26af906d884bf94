#pragma once

#include <functional>

#include "sql/types/typer.h"

namespace ingot::sql::dialects {

/// Binds a query that is not yet translated, and returns what its type probes report.
using Prober = std::function<duck::ProbedTypes(const QueryPtr&)>;

/// DuckDB compares the columns of a USING or NATURAL join by its own rules. Where their types make
/// the dialect's rules differ, this writes the join with ON, which is then translated as usual.
QueryPtr with_join_conditions(const QueryPtr& query, const Prober& probe);

}  // namespace ingot::sql::dialects
