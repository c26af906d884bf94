#include "engine/local_connection.h"

#include "base/ranges.h"
#include "sql/print.h"

namespace ingot::engine {
namespace {

/// Prints the command and passes the text to `use`. Maps the offset of an error back to the user's
/// statement.
template <typename Use>
auto as_text(Activity& activity, const sql::Command& command, const Use& use) {
  activity.throw_if_cancelled();
  const sql::MappedText text = sql::print(command);
  try {
    return use(text.text());
  } catch (const Error& error) {
    throw text.locate(error);
  }
}

}  // namespace

LocalConnection::LocalConnection(duck::Database& database, duck::Trace trace, Activity& activity)
    : activity_(activity), trace_(std::move(trace)), connection_(database, trace_) {
  activity_.attach(connection_);
}

LocalConnection::~LocalConnection() { activity_.detach(connection_); }

duck::Result LocalConnection::run(const sql::Command& command) {
  return as_text(activity_, command,
                 [&](const std::string& text) { return connection_.run(text); });
}

duck::Result LocalConnection::stream(const sql::QueryPtr& query) {
  return as_text(activity_, query,
                 [&](const std::string& text) { return connection_.stream(text); });
}

std::optional<duck::RowBatch> LocalConnection::read_batch(const sql::QueryPtr& query,
                                                          size_t most_rows) {
  return as_text(activity_, query,
                 [&](const std::string& text) { return connection_.read_batch(text, most_rows); });
}

Fields LocalConnection::describe(const sql::QueryPtr& query) {
  return mapped(run(sql::command::Describe{query}).all_rows(), [](const duck::Row& row) {
    return Field{row[0].value_or(""), Type(row[1].value_or(""))};
  });
}

duck::ProbedTypes LocalConnection::probe(const sql::QueryPtr& query) {
  activity_.throw_if_cancelled();
  return connection_.probe(sql::print(sql::command::Describe{query}).text());
}

void LocalConnection::use_time_zone(const std::string& zone) {
  if (zone == time_zone_) return;
  run(sql::command::Set{"TimeZone", zone});
  time_zone_ = zone;
}

}  // namespace ingot::engine
