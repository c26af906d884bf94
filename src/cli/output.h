#pragma once

#include <ostream>

#include "query/system_views.h"
#include "session/session.h"

namespace ingot::cli {

enum class Format { Table, Csv, Json };

void write_rows(std::ostream& out, session::Rows& rows, Format format);
/// Returns when the subscription ends, and throws when it is cancelled.
void write_stream(std::ostream& out, session::Subscription& subscription, Format format);
/// `null_text` stands for NULL.
void write_table(std::ostream& out, session::Rows& rows, const std::string& null_text);
/// Escapes control characters, which a terminal would obey.
std::string printable(std::string_view text);

/// Writes rows that Ingot itself has put together. In a table, NULL is left blank.
void write_report(std::ostream& out, storage::Connection& connection,
                  const query::RowsBuilder& rows, Format format);
void write_report(std::ostream& out, const query::RowsBuilder& rows, Format format);

}  // namespace ingot::cli
