#pragma once

#include "sql/tree.h"

/// DuckDB 2.0.0 takes two constants that compare equal for the same expression. It would compute
/// `d + INTERVAL 1 MONTH` once, and use the result for `d + INTERVAL 30 DAY` too. So in a statement
/// with several intervals, the operand beside each gets a tag that makes the expressions differ.
namespace ingot::sql {

/// Whether the node itself makes an interval from a number or from text.
bool makes_interval(const Expr& node);

/// An equivalent expression. If one argument is a constant interval, another is tagged with a hash
/// of that interval's text.
ExprPtr with_interval_tag(const ExprPtr& node);

}  // namespace ingot::sql
