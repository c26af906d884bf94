#pragma once

#include <optional>
#include <string>

#include "sql/cursor.h"

namespace ingot::sql {

/// A type as the user wrote it: the DuckDB type, and what the dialect adds to that.
struct WrittenType {
  /// The type in DuckDB's spelling.
  std::string sql;
  /// The length of a VARCHAR(n), where the dialect enforces it.
  std::optional<int64_t> max_length;
  /// VARIANT, OBJECT or ARRAY: stored as JSON, but a string cast to it stays a string.
  bool is_variant = false;
  /// Longer text is truncated to `max_length`, not refused.
  bool cuts_text = false;
  /// The n of TIME(n) or TIMESTAMP(n): the digits after the second.
  std::optional<int64_t> fraction_digits;
  /// TIMESTAMP_TZ, whose offsets Ingot does not keep.
  bool has_offset = false;
};

inline constexpr const char* kOffsetIsLost =
    "a TIMESTAMP_TZ keeps its instant and not its offset, so its date and time are those of the "
    "session's time zone; convert the text to TIMESTAMP_NTZ for the ones that it names";

/// What overloads are told apart by: NUMBER for every exact number, VARCHAR for text of any
/// length, and so on. `type` is in DuckDB's spelling.
std::string type_family(std::string_view type);

/// Parses a type, with the meaning that it has in the cursor's dialect.
WrittenType read_type(Cursor& cursor);

}  // namespace ingot::sql
