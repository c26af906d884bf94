#pragma once

#include "duck/database.h"

namespace duckdb {
class Binder;
class ClientContext;
class LogicalOperator;
}  // namespace duckdb

/// Changes to how DuckDB plans a statement.
namespace ingot::duck {

/// Applies the rewrites below to every statement of the connection's database.
void install_plan_rewrites(Connection& connection);

/// DuckDB runs a correlated subquery once for outer values that compare equal. This makes it run
/// once for each row where it could tell them apart, as 0.0 from -0.0 or a month from 30 days.
void correlate_by_row(duckdb::Binder& binder, duckdb::LogicalOperator& plan);

/// Where IN or ANY compares an instant with a subquery's dates or timestamps, DuckDB reads those
/// as UTC. This reads them in the session's time zone, as every other comparison does.
void cast_in_session_zone(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

/// DuckDB divides 128-bit integers one bit at a time. This uses the processor's division in `//`,
/// `round` and casts, on which the dialects' exact quotients are built.
void use_hardware_division(duckdb::LogicalOperator& plan);

/// DuckDB's optimizer derives the most rows that each operator can give, and from that the range of
/// a SUM and whether a LIMIT is needed. The bound can be too low for joins, grouping sets and table
/// functions, so row_bounds.cpp withholds it for those. This throws if that is not in effect.
void require_sound_row_bounds(Connection& connection);

}  // namespace ingot::duck
