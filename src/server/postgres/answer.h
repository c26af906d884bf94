#pragma once

#include <deque>

#include "files/bytes.h"
#include "session/session.h"

namespace ingot::server::postgres {

/// A query's rows, which are computed as they are read until `detach` is called.
class RowStream {
 public:
  explicit RowStream(session::Rows rows) : rows_(std::move(rows)) {}

  std::optional<duck::Row> next();
  /// Computes and spools the rows that are left, which frees the session for another statement.
  /// Throws if they are too many.
  void detach();
  /// Like `detach`, without a limit.
  void spool_all() { spool(SIZE_MAX, SIZE_MAX); }
  /// `size` and `at` need a stream that was detached before its first row. Rows count from 0.
  int64_t size() const { return std::ssize(starts_); }
  duck::Row at(int64_t index) const;

 private:
  bool fetch();
  void spool(size_t most_rows, size_t most_bytes);

  std::optional<session::Rows> rows_;
  std::deque<duck::Row> waiting_;
  files::BytesPtr spooled_;
  std::vector<size_t> starts_;
  int64_t next_spooled_ = 0;
  /// What ended the rows early.
  std::optional<Error> failure_;
};

/// The result of one statement: its command tag and any rows.
struct Answer {
  /// The result of a SHOW: rows of text.
  static Answer showing(const Strings& columns, std::vector<duck::Row> rows);

  /// The command tag; empty for an empty statement. SELECT and FETCH are yet to get their counts.
  std::string tag;
  std::optional<Fields> fields;
  std::function<std::optional<duck::Row>()> next_row = [] { return std::nullopt; };
  bool has_written = false;
};

/// Postgres's tag for a statement that returns no rows, or for a write.
std::string command_tag(const session::Parsed& parsed, int64_t rows_affected);

}  // namespace ingot::server::postgres
