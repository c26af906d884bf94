#pragma once

#include <limits>

#include "files/formats/header.h"
#include "files/inference/column_inference.h"

namespace ingot::files {

inline constexpr int64_t kAllRows = std::numeric_limits<int64_t>::max();

/// A column of a Table, with what its sampled values show.
struct FileColumn {
  /// column1, column2 and so on where the file has no name for it.
  std::string name;
  bool is_named = false;
  ColumnInference inference;
  ColumnContext context;
};

/// A text file or a workbook, ready to have its rows read.
struct Table {
  /// The given options, completed with what was detected.
  Format format;
  /// The text that cells may point into.
  BytesPtr bytes;
  /// Positioned at the first row of data. Readers clone it.
  std::unique_ptr<Records> records;
  Heading heading;
  std::vector<FileColumn> columns;
  /// Messages about what was guessed or left out.
  Strings notes;
  bool is_sampled_whole = false;
  /// The lines of the footer and of a row of totals. Known only if `is_sampled_whole`.
  int64_t footer_line = kAllRows;
  int64_t totals_line = 0;

  bool has_names() const { return heading.is_present || records->keys(); }
  /// Why the row is malformed, whatever its values; empty if it is not.
  std::string fault_in(const Record& record) const;
  bool is_null(const Cell& cell) const;
  /// Passes the cells of a column to `finder`. Returns false if the finder needs no more.
  bool compare_cells(size_t column, CollisionFinder& finder) const;
};

/// Detects the file's layout and infers its columns. `expected` are the target's column names, if
/// known. A CSV file's types and conventions come from its first `rows_to_sample` rows, unless it
/// may have a footer.
Table open_table(const BytesPtr& content, Format format, const Strings& expected,
                 int64_t rows_to_sample);

/// Infers the columns of rows that name their cells, and come from no file.
Table table_of(std::unique_ptr<Records> records, Format format);

}  // namespace ingot::files
