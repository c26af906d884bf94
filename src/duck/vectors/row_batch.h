#pragma once

#include "duck/vectors/column.h"

namespace ingot::duck {

/// Rows in Ingot's memory, by column. Working on a few of them here takes microseconds, where the
/// smallest statement takes a millisecond. Immutable, and copies share their columns.
class RowBatch {
 public:
  using Positions = std::vector<size_t>;

  RowBatch() = default;
  RowBatch(std::vector<Column> columns, size_t rows) : columns_(std::move(columns)), rows_(rows) {}
  /// There must be at least one column.
  explicit RowBatch(std::vector<Column> columns);

  /// Reads a result. Unset if it has more than `most_rows` rows.
  static std::optional<RowBatch> read(Result& result, size_t most_rows);
  /// Bytes that are not UTF-8 are replaced.
  static RowBatch of_texts(const std::vector<Row>& rows, size_t width);
  static RowBatch empty(const std::vector<Type>& types);
  /// The rows of all the parts, of which there must be at least one.
  static RowBatch concatenated(const std::vector<RowBatch>& parts);

  size_t rows() const { return rows_; }
  size_t width() const { return columns_.size(); }
  size_t bytes() const;
  const Column& column(size_t position) const { return columns_.at(position); }
  const std::vector<Column>& columns() const { return columns_; }
  /// For a batch of VARCHAR columns.
  std::vector<Row> texts() const;

  /// A row of NULLs stands for kNoRow.
  RowBatch with_rows(const Indexes& rows) const;
  RowBatch with_columns(const Positions& positions) const;
  /// The columns from `first` up to, and not including, `end`.
  RowBatch with_columns(size_t first, size_t end) const;
  /// This batch's columns, then those of `more`, which must have as many rows.
  RowBatch beside(const RowBatch& more) const;
  RowBatch beside(const Column& more) const;

 private:
  std::vector<Column> columns_;
  size_t rows_ = 0;
};

/// The table function `_row_batch(id)` reads the RegisteredBatch with that id. Callers name its
/// columns by position.
inline constexpr const char* kRowBatch = "_row_batch";

/// Registers a batch with `_row_batch` for the lifetime of this object.
class RegisteredBatch {
 public:
  explicit RegisteredBatch(RowBatch rows);
  RegisteredBatch(const RegisteredBatch&) = delete;
  RegisteredBatch& operator=(const RegisteredBatch&) = delete;
  ~RegisteredBatch();

  int64_t id() const { return id_; }

 private:
  int64_t id_;
};

}  // namespace ingot::duck
