#pragma once

#include <duckdb.h>

/// SQL functions over the bytes of an ExactSum, in which stages keep their sums of floats.
namespace ingot::duck {

/// The aggregates `_exact_sum(value, weight)` and `_exact_squares(value, weight)`. They leave out
/// NULLs, and never return one.
inline constexpr const char* kExactSum = "_exact_sum";
inline constexpr const char* kExactSquares = "_exact_squares";
/// `_exact_add(a, b)`, where `a` may be NULL.
inline constexpr const char* kExactAdd = "_exact_add";
/// `_exact_total(sum)` is the nearest double.
inline constexpr const char* kExactTotal = "_exact_total";
/// `_exact_variance(sum, squares, count, divisor)` is NULL unless the divisor is positive.
inline constexpr const char* kExactVariance = "_exact_variance";

void register_exact_sums(duckdb_connection connection);

}  // namespace ingot::duck
