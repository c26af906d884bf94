#pragma once

#include "sql/dialect.h"
#include "sql/mapped_text.h"

namespace ingot::sql {

/// The token pass rewrites syntax that DuckDB's parser does not accept into these marker functions
/// and types. They survive parsing, and name resolution or translation then replaces them.
namespace marker {
/// `v:key` is `v[_key('key')]`.
inline constexpr const char* kKey = "_key";
/// `t AT(x => 1) ...` is `_versioned(t, _at(x := 1), ...)`; also `_before`, `_changes` and `_end`.
inline constexpr const char* kVersioned = "_versioned";
/// Precedes the pattern of an RLIKE that may match part of the text.
inline constexpr const char* kAnywhere = "_anywhere";
/// Wrap the patterns of LIKE ANY and LIKE ALL.
inline constexpr const char* kAnyOf = "_any_of";
inline constexpr const char* kAllOf = "_all_of";
/// Begins the entry of a PIVOT that lists no values. Its ORDER BY or its query may follow.
inline constexpr const char* kEveryValue = "_every_value ";
/// Begins the last entry of a PIVOT in Snowflake's form. The value of DEFAULT ON NULL may follow.
inline constexpr const char* kSnowflakePivot = "_snowflake_pivot ";
/// `f(t.*)` is `f(_all_columns((SELECT t.*)))`.
inline constexpr const char* kAllColumns = "_all_columns";
/// The last argument of an NTH_VALUE with FROM LAST, as a string.
inline constexpr const char* kFromLast = "_from_last";
/// `_connect_by(start, link)` is a condition of the WHERE.
inline constexpr const char* kConnectBy = "_connect_by";
/// The named argument of FLATTEN and SPLIT_TO_TABLE that numbers their input rows. It may repeat.
inline constexpr const char* kSeq = "_seq";
/// Cast targets that mean more than any of DuckDB's types.
inline constexpr const char* kVariant = "_variant";
inline constexpr const char* kArray = "_array";
inline constexpr const char* kObject = "_object";
inline constexpr const char* kBoundedText = "_varchar";
/// DuckDB's BLOB, where a plain BLOB is Snowflake's BINARY.
inline constexpr const char* kBlob = "_blob";
/// Snowflake's time types, as cast targets. Their argument is the digits after the second.
inline constexpr const char* kTime = "_time";
inline constexpr const char* kTimestamp = "_timestamp";
inline constexpr const char* kTimestampLtz = "_timestamp_ltz";
inline constexpr const char* kTimestampTz = "_timestamp_tz";
/// The target of Ingot's own casts that want DuckDB's text form in every dialect. The parser never
/// produces this name.
inline constexpr const char* kPlainText = "TEXT";
}  // namespace marker

/// The token pass: appends `fragment` to `out`, rewritten so that DuckDB's parser accepts it.
void append_parsable(const Fragment& fragment, Dialect dialect, MappedText& out);

}  // namespace ingot::sql
