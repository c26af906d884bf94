#pragma once

#include "sql/tree.h"

/// What Ingot must know about DuckDB's functions. A test compares it with DuckDB's own catalog.
namespace ingot::sql {

/// An aggregate call without OVER.
bool is_aggregate(const Expr& expr);
bool is_window(const Expr& expr);
/// Whether this is COLUMNS(...).
bool is_columns(const Expr& expr);
bool is_subquery(const Expr& expr);
/// A call that turns one row into many.
bool is_unnest(const Expr& expr);
/// A call whose value differs each time, or in each session.
bool is_volatile(const Expr& expr);
/// Why a query with such a call cannot be refreshed incrementally.
std::string why_volatile(const Expr& call);
/// A call that reads the statement's time, such as now() or current_date().
bool is_clock(const Expr& expr);
/// The value of the clock call `clock` at the instant `now`.
ExprPtr clock_at(const Expr& clock, const ExprPtr& now);
/// Expands GROUP BY ALL where DuckDB does not accept it: with QUALIFY or a window function.
Query with_explicit_groups(Query query);
/// An aggregate whose result depends on the order of its input.
bool is_order_sensitive(const Expr& aggregate);

}  // namespace ingot::sql
