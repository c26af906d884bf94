#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace ingot::sql {

enum class Dialect { Snowflake, Singdata, DuckDB, Postgres };

/// Whether this is Snowflake or Singdata, which share much syntax, and allow backslash escapes in
/// plain strings.
inline bool is_warehouse(Dialect dialect) {
  return dialect == Dialect::Snowflake || dialect == Dialect::Singdata;
}

/// Snowflake's WEEK_START and WEEK_OF_YEAR_POLICY.
struct WeekRules {
  /// From 1 for Monday to 7. With 0, weeks start on Monday and DAYOFWEEK counts from 0 on Sunday.
  int64_t start = 0;
  /// With 1, a year's first week has January 1; with 0, four days of that year.
  int64_t policy = 0;

  bool operator==(const WeekRules&) const = default;
};

std::string to_string(Dialect dialect);
Dialect dialect_named(std::string_view name);

/// A piece of the user's SQL. `offset` is its position in the running statement, or kNoOffset if it
/// comes from elsewhere.
struct Fragment {
  std::string text;
  Offset offset = kNoOffset;

  bool empty() const { return text.empty(); }
};

/// `text` with `prefix` before it, and the offset adjusted so that errors still point into `text`.
Fragment prefixed(const std::string& prefix, const Fragment& text);

}  // namespace ingot::sql
