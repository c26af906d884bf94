#pragma once

#include "server/postgres/answer.h"
#include "server/postgres/values.h"

namespace ingot::server::postgres {

/// COPY ... FROM STDIN, or COPY ... TO STDOUT.
struct Copy {
  bool is_inward = false;
  /// The table with any list of columns, as an INSERT names it. Empty for the COPY of a query.
  std::string target;
  /// The query to copy, or one that selects the target's columns.
  std::string query;
  enum class Format { Text, Csv, Binary } format = Format::Text;
  bool has_header = false;
  char delimiter = '\t';
  char quote = '"';
  std::string null = "\\N";

  /// Unset for any other statement.
  static std::optional<Copy> parse(const std::string& text, sql::Dialect dialect);

  bool is_csv() const { return format == Format::Csv; }
};

/// Sends the rows of COPY TO STDOUT, and returns their number.
int64_t copy_out(Wire& wire, const Copy& copy, const Answer& answer);

/// Runs COPY FROM STDIN, and returns the number of rows. All rows are received before any is
/// written, so a slow client holds no lock.
int64_t copy_in(Wire& wire, session::Session& session, const Copy& copy, const Fields& fields);

}  // namespace ingot::server::postgres
