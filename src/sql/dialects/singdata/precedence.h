#pragma once

#include "sql/tree.h"

/// In Singdata, & binds tighter than ^, ^ tighter than |, and arithmetic tighter than all three.
/// DuckDB's parser ranks & and | alike, and reads ^ as a power.
namespace ingot::sql::dialects::singdata {

/// The token pass writes each of the three operators as `| _bitwise('&', n) |`, where n is the
/// depth of brackets.
inline constexpr const char* kBitwise = "_bitwise";

/// Replaces the kBitwise markers with their operators, grouped by Singdata's precedence.
QueryPtr regroup_bitwise(const QueryPtr& query);

}  // namespace ingot::sql::dialects::singdata
