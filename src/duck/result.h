#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ingot::duck {

/// A value as text; unset for NULL.
using Cell = std::optional<std::string>;
using Row = std::vector<Cell>;

/// The rows of a statement. Columns that are read as cells must be VARCHAR, BIGINT or BOOLEAN:
/// callers cast anything else, so that DuckDB alone formats values.
class Result {
 public:
  struct Handle;

  explicit Result(std::unique_ptr<Handle> handle);
  /// A result of given rows, which has no handle.
  explicit Result(std::vector<Row> rows);
  Result(Result&&) noexcept;
  Result& operator=(Result&&) noexcept;
  ~Result();

  /// The next few thousand rows; empty at the end.
  std::vector<Row> next_rows();
  std::vector<Row> all_rows();
  /// `observer` sees what `next_rows` gives, the empty end included, until it returns false.
  void observe(std::function<bool(const std::vector<Row>&)> observer) {
    observer_ = std::move(observer);
  }
  /// The first cell as a number: the result of a count, or how many rows a statement wrote.
  int64_t count();

  Handle& handle() { return *handle_; }

 private:
  std::vector<Row> fetch_rows();

  std::function<bool(const std::vector<Row>&)> observer_;
  std::unique_ptr<Handle> handle_;
  std::vector<Row> rows_;
};

int64_t as_integer(const Cell& cell);

}  // namespace ingot::duck
