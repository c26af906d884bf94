#pragma once

#include "engine/activity.h"
#include "sql/command.h"
#include "sql/types/typer.h"

namespace ingot::engine {

/// Runs command trees on the embedded DuckDB, whatever the engine. The offset of an error is mapped
/// back to its place in the user's statement.
class LocalConnection final : public sql::Typer {
 public:
  LocalConnection(duck::Database& database, duck::Trace trace, Activity& activity);
  LocalConnection(const LocalConnection&) = delete;
  LocalConnection& operator=(const LocalConnection&) = delete;
  ~LocalConnection() override;

  /// Opens a transaction, and takes its snapshot.
  void begin() { connection_.begin(); }
  duck::Result run(const sql::Command& command);
  /// See duck::Connection::stream.
  duck::Result stream(const sql::QueryPtr& query);
  /// See duck::RowBatch::read.
  std::optional<duck::RowBatch> read_batch(const sql::QueryPtr& query, size_t most_rows);
  Fields describe(const sql::QueryPtr& query) override;
  duck::ProbedTypes probe(const sql::QueryPtr& query) override;

  void use_time_zone(const std::string& zone);
  const std::string& time_zone() const { return time_zone_; }

  /// The connection without cancellation checks, for fixed statements such as ROLLBACK.
  duck::Connection& raw() { return connection_; }
  Activity& activity() { return activity_; }
  /// Empty if statements are not traced.
  const duck::Trace& trace() const { return trace_; }

 private:
  Activity& activity_;
  duck::Trace trace_;
  duck::Connection connection_;
  std::string time_zone_ = "UTC";
};

}  // namespace ingot::engine
