#pragma once

#include "plan/build.h"
#include "sql/types/typer.h"

/// The passes between binding a query and cutting it into stages. refresh::Planner runs them.
namespace ingot::plan {

/// Pushes filters towards the scans, and merges nested inner joins. Stops at operators that become
/// stages, and leaves a correlated condition above the input that it filters.
PlanPtr push_filters(const PlanPtr& root);

/// Drops the columns that the result does not need.
PlanPtr prune_columns(const PlanPtr& root);

/// Whether a column of the result is computed from the clock.
bool outputs_clock(const PlanPtr& root);
/// Removes from `root` the result columns that are computed from the clock alone, and returns them.
Assignments take_clock_columns(PlanPtr& root);
/// Turns every clock call into a subquery of ClockScan, so that the delta rules see the passing of
/// time as a changed input.
PlanPtr make_clock_an_input(const PlanPtr& root);

/// Extends each ordering that leaves ties, so that the same input always gives the same rows.
PlanPtr break_ties(const PlanPtr& root, const ColumnTypes& types);

/// Whether the plan has an operator whose result may depend on how ties are broken.
bool has_ties(const PlanPtr& root);

/// Asks DuckDB for the type of every column. `readable` is the plan with its inputs replaced by
/// Relation nodes.
ColumnTypes column_types(const PlanPtr& readable, sql::Typer& typer);
/// Casts each branch of a union to the union's types, so that a branch's change has those types
/// without the other branches.
PlanPtr align_unions(const PlanPtr& root, ColumnTypes& types);
/// Among right rows that are equally near in an ASOF JOIN, keeps one, so that the match is
/// deterministic.
PlanPtr drop_asof_ties(const PlanPtr& root, ColumnTypes& types, sql::Typer& typer);

}  // namespace ingot::plan
