#pragma once

#include <cstddef>
#include <string>

#include "base/error.h"
#include "base/text.h"

/// Bounds on input, far above real use. docs/limits.md lists them.
namespace ingot::limits {

inline constexpr size_t kMebibyte = size_t{1} << 20;

inline constexpr size_t kStatementBytes = 64 * kMebibyte;
inline constexpr size_t kStatementTokens = 4'000'000;
/// Depth of brackets, in SQL and in JSON.
inline constexpr size_t kNesting = 200;
/// UNION, INTERSECT and EXCEPT in one statement. DuckDB's memory use is quadratic in their number.
inline constexpr size_t kSetOperations = 5'000;
/// Uses of views and functions in one query.
inline constexpr size_t kExpansions = 2'000;
/// Nodes in one expression, after dialect translation.
inline constexpr size_t kTranslatedTerms = 100'000;
/// Operators in a definition, with each use of a CTE counted.
inline constexpr size_t kOperators = 20'000;
/// Procedures and EXECUTE IMMEDIATE, one inside the other.
inline constexpr size_t kCallDepth = 50;
/// Tasks that start one another by EXECUTE TASK. Each may have all the levels of calls.
inline constexpr size_t kTaskDepth = 10;
/// The levels of a CONNECT BY, which has more only if its rows form a cycle.
inline constexpr size_t kHierarchyLevels = 1'000;
/// The text of a session's latest results, which RESULT_SCAN reads.
inline constexpr size_t kKeptResultBytes = 16 * kMebibyte;
/// The text of one result that a block or a procedure holds.
inline constexpr size_t kResultSetBytes = 1024 * kMebibyte;
/// The text of a statement or an error in the query history, where a longer one is cut.
inline constexpr size_t kLoggedBytes = 100'000;
inline constexpr size_t kGraphDepth = 1'000;

inline constexpr size_t kContractBytes = 2 * kMebibyte;
/// The next three limits apply to a contract after its YAML aliases are expanded.
inline constexpr size_t kContractValues = 100'000;
inline constexpr size_t kContractText = 16 * kMebibyte;
inline constexpr size_t kContractNesting = 64;

inline constexpr size_t kLineBytes = 256 * kMebibyte;
inline constexpr size_t kFileColumns = 16'384;
inline constexpr size_t kSheetCells = 20'000'000;
inline constexpr size_t kSheetBytes = 1024 * kMebibyte;
inline constexpr size_t kArchiveMembers = 100'000;
/// Each level of XML can become two of JSON.
inline constexpr size_t kXmlNesting = kNesting / 2 - 1;
/// How many times its size an XML file may grow by entities, beyond its first 8 MiB.
inline constexpr int kEntityGrowth = 100;

/// Detects a decompression bomb: a large output, with a ratio that no real data has.
inline bool is_bomb(size_t packed, size_t unpacked) {
  return unpacked > 128 * kMebibyte && unpacked / 500 > packed;
}

/// The message for a limit that is exceeded: "<subject> has more than 200 levels".
inline std::string exceeded(const std::string& subject, size_t limit, std::string_view unit) {
  return subject + " has more than " + counted(static_cast<int64_t>(limit), unit);
}

}  // namespace ingot::limits
