#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/type.h"
#include "files/formats/format.h"

/// Converts values as people write them to their plain spelling, which DuckDB's casts read
/// correctly.
namespace ingot::files {

enum class Shape { Text, Integer, Number, Boolean, Date, Timestamp, Json, Binary, Other };

Shape shape_of(const Type& type);

struct Conventions {
  DecimalMark decimal_mark = DecimalMark::Unknown;
  DateOrder date_order = DateOrder::Unknown;
};

enum class Reading { Value, Null, Invalid, Ambiguous };

/// Whether `text` is a usual marker for NULL, such as NA, NULL or N/A.
bool spells_null(std::string_view text);

/// Reads a cell as `shape`. If the result is Value, `text` becomes the plain spelling, which may
/// point into `buffer`.
Reading read_value(std::string_view& text, Shape shape, Conventions conventions,
                   std::string& buffer);

/// The error message for an Invalid or Ambiguous cell, with the option that resolves an ambiguity.
std::string misfit_message(std::string_view text, Shape shape, Reading reading);

/// Writes the number's plain spelling, or returns false. `mark` must not be Unknown.
bool read_number(std::string_view text, DecimalMark mark, std::string& plain);
/// Like `read_number`, for a date, with an optional time of day and zone. `order` must not be
/// Unknown.
bool read_time(std::string_view text, DateOrder order, std::string& plain);

/// Whether `text` is already in the form 2024-03-25 or 2024-03-25 08:30:00, as in most files.
bool is_plain_time(std::string_view text, Shape shape);
/// The date at the start of text in that form.
std::chrono::year_month_day day_in(std::string_view plain);

/// Decodes `text`, and writes the bytes as DuckDB's cast to BLOB reads them. False if it is
/// invalid.
bool read_binary(std::string_view text, BinaryFormat format, std::string& plain);

inline constexpr size_t kDateLength = 10;
inline constexpr size_t kTimestampLength = 19;
/// The length of an offset such as +01:00.
inline constexpr size_t kOffsetLength = 6;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}
inline bool is_year_first(std::string_view text) {
  return text.size() > 4 && text[4] == '-' && is_digit(text[2]);
}
/// Whether `text` has the shape of 2024-03-25T08:30:00, with or without a Z.
inline bool is_iso_second(std::string_view text) {
  return text.size() == kTimestampLength + (text.ends_with('Z') ? 1 : 0) &&
         text[kDateLength] == 'T' && is_year_first(text);
}
/// Whether a time in its plain spelling ends with a zone offset.
inline bool has_offset(std::string_view plain) {
  const char sign = plain.size() > kDateLength ? plain[plain.size() - kOffsetLength] : ' ';
  return sign == '+' || sign == '-';
}

}  // namespace ingot::files
