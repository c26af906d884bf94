#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "base/limits.h"
#include "files/bytes.h"
#include "files/formats/format.h"

namespace ingot::files {

/// How a cell was written, which limits the types that it may be read as.
enum class CellKind : uint8_t {
  Null,
  /// Text that may spell a value of any type.
  Bare,
  Quoted,
  /// Unquoted text from which an escape was removed, so it never means NULL.
  Escaped,
  /// A JSON string or a workbook's text: a number in it stays text, unless a declared column asks
  /// for a number.
  String,
  /// A number, a boolean or a time that the file stores with its type, in its plain spelling.
  Exact,
  /// A JSON array or object.
  Nested,
};

struct Cell {
  std::string_view text;
  CellKind kind = CellKind::Null;

  bool is_empty() const { return text.find_first_not_of(" \t") == std::string_view::npos; }
};

/// One row of a file. Its views are valid until the next row is read into it.
struct Record {
  int64_t line = 0;
  std::string_view text;
  std::vector<Cell> cells;
  /// Why the row is malformed; empty if it is not.
  std::string problem;
  /// Owns the text of cells that differ from the file's bytes, such as unescaped ones.
  std::deque<std::string> rewritten;

  void reset(int64_t first_line) {
    line = first_line;
    cells.clear();
    problem.clear();
    if (!rewritten.empty()) rewritten.clear();
  }
};

/// Throws if a row exceeds the limits. `bytes` and `cells` count what has been read of it so far.
inline void require_bounded(const Record& record, size_t bytes, size_t cells) {
  if (bytes <= limits::kLineBytes && cells <= limits::kFileColumns) return;
  const std::string line = "line " + std::to_string(record.line) + ": it";
  throw bad_file(bytes > limits::kLineBytes
                     ? limits::exceeded(line, limits::kLineBytes, "byte")
                     : limits::exceeded(line, limits::kFileColumns, "column"),
                 "Check the file's format, its delimiter and its line ends.");
}

/// A cursor over a file's rows, which skips empty ones. Each text or workbook format implements it.
class Records {
 public:
  virtual ~Records() = default;
  virtual bool next(Record& record) = 0;
  virtual std::unique_ptr<Records> clone() const = 0;
  /// Splits off about `bytes` of rows for parallel reading, and advances past them. Null if the
  /// rows cannot be split there.
  virtual std::unique_ptr<Records> split(size_t /*bytes*/) { return nullptr; }
  /// The keys seen so far, by cell position, in a format whose rows name their cells; else null.
  virtual const Strings* keys() const { return nullptr; }
};

/// Detects the delimiter if `format` has none, and stores it there.
std::unique_ptr<Records> csv_records(const BytesPtr& utf8, Format& format);
std::unique_ptr<Records> json_records(const BytesPtr& utf8, const Format& format);
std::unique_ptr<Records> fixed_width_records(const BytesPtr& utf8, const Format& format,
                                             Strings& notes);
/// The name and rows of each visible sheet, or only of the sheet that `format` names.
std::vector<std::pair<std::string, std::unique_ptr<Records>>> xlsx_sheets(const Bytes& bytes,
                                                                          const Format& format);

inline std::string_view without_bom(std::string_view utf8) {
  return utf8.substr(utf8.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace ingot::files
