#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"

/// Listing files in folders and buckets, parsing their formats, and inferring their schemas.
namespace ingot::files {

enum class FileType { Auto, Csv, Json, Parquet, Xlsx, Xml, FixedWidth, Avro, Orc, Xls };

/// Whether each row is read as a JSON value.
inline bool has_json_rows(FileType type) { return type == FileType::Json || type == FileType::Xml; }

/// A column of a fixed-width file: the characters from `start` up to `end`, counted from zero.
struct ColumnRange {
  std::string name;
  size_t start = 0;
  size_t end = 0;
};

/// What an XML element becomes. Columns: an object of its attributes and children. Elements:
/// Snowflake's form, with the tag under "@" and the content under "$".
enum class XmlForm { Columns, Elements };

/// With Unknown, only numbers that mean the same under both marks are accepted.
enum class DecimalMark { Unknown, Point, Comma };
/// A date with dots has the day first, except under MonthFirstWithDots.
enum class DateOrder { Unknown, DayFirst, MonthFirst, MonthFirstWithDots };

/// How text spells the value of a binary column. Escaped is as DuckDB's cast reads it.
enum class BinaryFormat { Escaped, Hex, Base64, Utf8 };

/// Whose defaults apply where no option is given. Snowflake's keep blanks, rows of empty fields and
/// quoted empty text, and read an ambiguous date with the month first.
enum class Defaults { Own, Snowflake };

enum class Header {
  /// The first line that looks like a header.
  Find,
  /// Only a line that names the target table's columns.
  IfItMatches,
  Present,
  Absent,
};

/// How to read a file. Whatever is not set is detected from the file.
struct Format {
  FileType type = FileType::Auto;
  std::string encoding;
  std::string delimiter;
  /// Zero means that values are never quoted.
  char quote = '"';
  /// The escape characters inside quotes and outside them; zero for none.
  char escape = 0;
  char bare_escape = 0;
  std::string comment;
  Header header = Header::Find;
  std::optional<int64_t> skip_lines;
  std::optional<int64_t> skip_footer;
  std::string sheet;
  bool trims_text = false;
  bool empty_is_null = true;
  bool allows_ragged_rows = false;
  /// Texts that mean NULL in every column. In typed columns, the usual ones such as NA always do.
  Strings nulls;
  DecimalMark decimal_mark = DecimalMark::Unknown;
  DateOrder date_order = DateOrder::Unknown;
  /// Whether the elements of a JSON array, or those within the outer XML element, are the rows.
  bool splits_array = true;
  /// The keys whose objects become columns such as parent_child; * for all.
  Strings flattened;
  BinaryFormat binary = BinaryFormat::Escaped;
  Defaults defaults = Defaults::Own;
  /// If commas split the rows into at least this many values, no other delimiter is tried.
  std::optional<size_t> comma_width;
  /// Whether to report that quotes were removed, since Snowflake keeps them by default.
  bool notes_quotes = false;
  /// The tag of the XML elements that are the rows, at any depth.
  std::string row_tag;
  XmlForm xml_form = XmlForm::Columns;
  /// Whether XML text that spells a number or a boolean becomes one, in the form Elements.
  bool converts_xml_text = true;
  /// Whether XML and fixed-width values keep the blanks around them.
  bool keeps_padding = false;
  std::vector<ColumnRange> ranges;
  /// The characters in each fixed-width record.
  std::optional<size_t> record_length;
};

/// An error that concerns only one file, so that other files can still be loaded.
inline Error bad_file(std::string message, std::string hint = {}) {
  return {ErrorKind::Data, std::move(message), std::move(hint)};
}

}  // namespace ingot::files
