#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/type.h"
#include "duck/result.h"

namespace duckdb {
class Vector;
}

namespace ingot::duck {

/// Row numbers within a column or a batch.
using Indexes = std::vector<uint32_t>;
inline constexpr uint32_t kNoRow = UINT32_MAX;
/// The numbers from zero to `count` - 1.
Indexes first_indexes(size_t count);

using Int128 = __int128;

/// Whether columns of the type can be hashed, compared and sorted here just as DuckDB's own
/// operators do it.
bool is_supported(const Type& type);

/// Any number of values of one type, in a DuckDB vector. Immutable, and copies share the values.
class Column {
 public:
  explicit Column(duckdb::Vector&& flat);

  static Column nulls(const Type& type, size_t rows);
  /// These make BIGINT, DOUBLE, BOOLEAN and VARCHAR columns. The texts must be valid UTF-8.
  static Column of_numbers(std::span<const int64_t> numbers);
  static Column of_doubles(std::span<const double> numbers);
  static Column of_booleans(const std::vector<bool>& truths);
  static Column of_texts(std::span<const std::optional<std::string_view>> texts);
  /// The inverse of `integers`, for BIGINT, HUGEINT and DECIMAL(38, s). Throws on an overflow.
  static Column of_integers(const Type& type, std::span<const std::optional<Int128>> integers);
  /// `rows` copies of a value that is stored as a 64-bit integer, as a timestamp is.
  static Column repeated(const Type& type, int64_t integer, size_t rows);
  static Column concatenated(std::span<const Column> parts);

  size_t size() const;
  size_t bytes() const;
  bool has_type(const Type& type) const;
  bool is_nested() const;
  bool has_nulls() const;
  bool is_null(size_t row) const;

  /// The values of a BIGINT column; those of NULL rows are unspecified.
  std::span<const int64_t> numbers() const;
  /// Whether the type is stored as an integer, as decimals, dates and booleans are too.
  bool holds_integers() const;
  /// The stored integers: a decimal's digits without its point, for example.
  std::vector<std::optional<Int128>> integers() const;
  /// The rows of a BOOLEAN column that are true.
  Indexes true_rows() const;
  /// A value of a VARCHAR column.
  Cell text(size_t row) const;

  /// The values at `rows`, with NULL for kNoRow.
  Column take(const Indexes& rows) const;
  /// A cast that does not depend on the session, and so on no time zone.
  Column cast(const Type& type) const;

  /// Where one list's elements are in the column of all elements.
  struct List {
    size_t start = 0;
    size_t length = 0;
  };
  /// For a list column. A NULL list has no elements.
  std::vector<List> lists() const;
  Column elements() const;

  const duckdb::Vector& vector() const { return *vector_; }

 private:
  friend class ColumnBuffer;
  explicit Column(std::shared_ptr<const duckdb::Vector> flat) : vector_(std::move(flat)) {}

  std::shared_ptr<const duckdb::Vector> vector_;
};

/// A column that grows by copies of others.
class ColumnBuffer {
 public:
  /// Room is made for `expected_rows` with the first values.
  void append(const Column& more, size_t expected_rows);
  void truncate(size_t rows);
  size_t size() const;
  size_t bytes() const { return bytes_; }
  Column take(const Indexes& rows) const { return Column(vector_).take(rows); }

 private:
  std::shared_ptr<duckdb::Vector> vector_;
  size_t bytes_ = 0;
};

}  // namespace ingot::duck
