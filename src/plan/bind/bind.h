#pragma once

#include <functional>

#include "plan/plan.h"
#include "sql/types/typer.h"

namespace ingot::plan {

/// How the binder asks DuckDB which columns `COLUMNS(...)` or `struct.*` stands for.
struct Inspector {
  sql::Typer& typer;
  /// Replaces a plan's inputs with Relation nodes.
  std::function<PlanPtr(const PlanPtr&)> readable;
};

/// Builds the plan of a query that is resolved and translated, and that DuckDB accepts. Throws an
/// Unsupported error, whose message is the reason, for a query that no plan can express.
PlanPtr bind(const sql::QueryPtr& query, const Inspector* inspector = nullptr);

}  // namespace ingot::plan
